#include <algorithm>
#include <array>
#include <istream>
#include <streambuf>

#include <boost/range/adaptor/reversed.hpp>
#include <nlohmann/json.hpp>

#include "core/config/fail.h"
#include "core/config/formats/source.h"
#include "core/config/formats/tree_builder.h"
#include "core/config/python/spelling.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// Python writes these, which JSON lacks.
constexpr std::array<std::string_view, 3> non_finite = {"NaN", "Infinity", "-Infinity"};

std::string_view non_finite_at(std::string_view text) {
  const auto word =
      std::ranges::find_if(non_finite, [text](std::string_view known) { return text.starts_with(known); });
  return word != non_finite.end() ? *word : "";
}

/// The text for the parser, of the same length: with blanks for comments, and a zero for each of those words.
std::string as_strict_json(std::string text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = std::string_view(text).substr(at);
    if (rest[0] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if (rest.starts_with("//") || rest.starts_with("/*")) {
      const std::size_t end = rest[1] == '/' ? std::min(rest.find('\n'), rest.size()) : rest.find("*/", 2);
      if (end == rest.npos) break;
      const std::size_t length = rest[1] == '/' ? end : end + 2;
      text.replace(at, length, length, ' ');
    } else if (const std::size_t length = non_finite_at(rest).size()) {
      text.replace(at, length, std::string(length - 1, ' ') + "0");
    }
  }
  return text;
}

/// Shows how far the parser has read, which its events do not tell.
class Input final : public std::streambuf {
 public:
  explicit Input(const std::string& text) {
    char* begin = const_cast<char*>(text.data());  // Nothing writes through a get area.
    setg(begin, begin, begin + text.size());
  }
  std::size_t offset() const { return static_cast<std::size_t>(gptr() - eback()); }
};

/// nlohmann's SAX interface.
class JsonHandler {
 public:
  JsonHandler(const SourcePtr& source, std::string_view strict, const Input& input)
      : written_(source->text), strict_(strict), input_(input), locator_(source) {}

  Value take_root() { return builder_.take_root(); }

  bool null() { return add(nullptr); }
  bool boolean(bool flag) { return add(flag); }
  bool number_integer(std::int64_t number) { return add(number); }
  bool number_unsigned(std::uint64_t number) {
    // The zero stands where such a word ends.
    for (const std::string_view word : boost::adaptors::reverse(non_finite)) {
      if (written_.substr(0, token_start() + 1).ends_with(word)) return add(*python::parse_float(word));
    }
    return add(number);
  }
  /// Integers past 64 bits arrive here too.
  bool number_float(double number, const std::string& spelling) {
    return add(python::parse_int(spelling).value_or(number));
  }
  bool string(std::string& text) { return add(std::move(text)); }
  bool key(std::string& text) { return add(std::move(text)); }
  static bool binary(nlohmann::json::binary_t&) { return false; }

  bool start_object(std::size_t) { return open(Map()); }
  bool start_array(std::size_t) { return open(List()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  [[noreturn]] bool parse_error(std::size_t position, const std::string&, const nlohmann::json::exception& error) {
    // The message is "[id] where - what", or "[id] what".
    std::string_view what = error.what();
    const std::size_t dash = what.find(" - ");
    what.remove_prefix(dash != what.npos ? dash + 3 : what.find("] ") + 2);
    fail(locator_.at(position > 0 ? position - 1 : 0), "invalid JSON: " + text::printable(text::shorten(what, 160)));
  }

 private:
  /// The token of this event is the first one after the token of the last.
  std::size_t token_start() const { return strict_.find_first_not_of(" \t\n,:]}", consumed_); }

  Value located(Value value) {
    value.set_origin(locator_.at(token_start()));
    consumed_ = input_.offset();
    return value;
  }
  bool add(Value value) {
    builder_.add(located(std::move(value)));
    return true;
  }
  bool open(Value container) {
    builder_.open(located(std::move(container)));
    return true;
  }
  bool close() {
    builder_.add(builder_.close());
    return true;
  }

  std::string_view written_;
  std::string_view strict_;
  const Input& input_;
  Locator locator_;
  std::size_t consumed_ = 0;
  TreeBuilder builder_;
};

}  // namespace

Value read_json(const SourcePtr& source) {
  const std::string strict = as_strict_json(source->text);
  if (text::trim(strict).empty()) return nullptr;
  Input input(strict);
  std::istream stream(&input);
  JsonHandler handler(source, strict, input);
  nlohmann::json::sax_parse(stream, &handler);
  return handler.take_root();
}

}  // namespace ladon
