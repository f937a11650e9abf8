#include <istream>
#include <streambuf>

#include <nlohmann/json.hpp>

#include "core/config/fail.h"
#include "core/config/formats/source.h"
#include "core/config/formats/tree_builder.h"
#include "core/config/python.h"
#include "core/config/text.h"

namespace ladon {
namespace {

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
class Handler {
 public:
  Handler(const SourcePtr& source, const Input& input) : text_(source->text), input_(input), locator_(source) {}

  Value take_root() { return builder_.take_root(); }

  bool null() { return add(nullptr); }
  bool boolean(bool flag) { return add(flag); }
  bool number_integer(std::int64_t number) { return add(number); }
  bool number_unsigned(std::uint64_t number) { return add(number); }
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
  Value located(Value value) {
    value.set_origin(locator_.at(text_.find_first_not_of(" \t\n,:]}", consumed_)));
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

  std::string_view text_;
  const Input& input_;
  Locator locator_;
  std::size_t consumed_ = 0;
  TreeBuilder builder_;
};

}  // namespace

Value read_json(const SourcePtr& source) {
  if (text::trim(source->text).empty()) return nullptr;
  Input input(source->text);
  std::istream stream(&input);
  Handler handler(source, input);
  nlohmann::json::sax_parse(stream, &handler, nlohmann::json::input_format_t::json, /*strict=*/true,
                            /*ignore_comments=*/true);
  return handler.take_root();
}

}  // namespace ladon
