#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ladon::text {

/// A file that cannot be read, or that breaks the rules of its format. The message names the file, and the line if
/// the fault is in one.
class ReadError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Line {
  std::string_view text;
  std::string_view end;  ///< "\n", "\r\n" or "\r". Empty for a last line that has no line break.
};

/// Reads UTF-8 text line by line, and holds little more than one line in memory. It drops a byte order mark at the
/// start, and refuses UTF-16 and UTF-32. The other readers of data files are built on it.
class LineReader {
 public:
  static constexpr std::size_t usual_piece = 1 << 16;

  explicit LineReader(const std::filesystem::path& file);
  /// Reads `content` as if it were the file `name`.
  static LineReader of_text(std::string content, std::string name);

  /// The next line, or nothing at the end. Its views are valid until the next call.
  std::optional<Line> next();
  /// The same, but it throws ReadError for a line that is not valid UTF-8.
  std::optional<Line> next_utf8() { return next_piece(std::string_view::npos); }
  /// As next_utf8, but a line of more than `longest` bytes, which must be at least 4, comes in pieces of whole
  /// characters. Only the last piece has the line's end.
  std::optional<Line> next_piece(std::size_t longest = usual_piece);
  /// Whether more of the line follows the piece that was read last.
  bool is_within_line() const { return is_within_line_; }

  const std::string& name() const { return name_; }
  /// The number of the line that was read last, from 1.
  std::size_t number() const { return number_; }
  std::size_t bytes_read() const { return bytes_read_; }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  LineReader() = default;
  std::optional<Line> take(std::size_t longest);
  /// Whether there is a byte at this distance from the start of the next line. Reads more of the file if needed.
  bool has_byte(std::size_t offset);
  std::string_view unread() const { return std::string_view(buffer_).substr(start_); }

  std::string name_;
  std::unique_ptr<std::FILE, Close> file_;  // Null once the rest of the text is in the buffer.
  std::string buffer_;
  std::size_t start_ = 0;  // Where the next line starts in the buffer.
  std::size_t number_ = 0;
  std::size_t bytes_read_ = 0;
  std::size_t column_ = 0;  // The bytes of the present line that were given out.
  bool is_within_line_ = false;
};

}  // namespace ladon::text
