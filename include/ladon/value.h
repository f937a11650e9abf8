#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <ladon/origin.h>

namespace ladon {

class Value;
class Map;
struct Type;
using List = std::vector<Value>;

/// An integer outside 64 bits, in decimal. Hydra's integers have no bounds, so these are kept and printed.
struct BigInteger {
  std::string digits;
};

/// The content of a YAML `!!binary`.
struct Bytes {
  std::string data;
};

/// One node of a config tree as it was written: `${...}` and `???` are plain strings here. Config gives them meaning.
///
///     Value optimizer = Map{{"name", "adam"}, {"betas", List{0.9, 0.999}}};
///
/// Copies are cheap, because lists and maps are shared until one side is edited.
class Value {
 public:
  enum class Kind : std::uint8_t { null, boolean, integer, big_integer, real, string, bytes, list, map };

  Value() = default;
  Value(std::nullptr_t) {}
  template <std::same_as<bool> T>
  Value(T flag) : data_(flag) {}
  template <std::integral T>
    requires(!std::same_as<T, bool>)
  Value(T number) : data_(static_cast<std::int64_t>(number)) {
    if (!std::in_range<std::int64_t>(number)) data_ = BigInteger{std::to_string(number)};
  }
  Value(double number) : data_(number) {}
  Value(std::string text) : data_(std::move(text)) {}
  Value(std::string_view text) : data_(std::string(text)) {}
  Value(const char* text) : data_(std::string(text)) {}
  Value(BigInteger number) : data_(std::move(number)) {}
  Value(Bytes bytes) : data_(std::move(bytes)) {}
  Value(List list);
  Value(Map map);

  // A value may be assigned one of its own children.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  Kind kind() const { return static_cast<Kind>(data_.index()); }
  bool is_null() const { return kind() == Kind::null; }
  bool is_bool() const { return kind() == Kind::boolean; }
  bool is_integer() const { return kind() == Kind::integer; }
  bool is_real() const { return kind() == Kind::real; }
  bool is_number() const { return is_integer() || is_real() || kind() == Kind::big_integer; }
  bool is_string() const { return kind() == Kind::string; }
  bool is_list() const { return kind() == Kind::list; }
  bool is_map() const { return kind() == Kind::map; }
  bool is_container() const { return is_list() || is_map(); }
  /// Whether this is `???`, a value that must be given before it is read.
  bool is_missing() const { return is_string() && string() == "???"; }
  bool is_interpolation() const { return is_string() && string().find("${") != std::string::npos; }

  // These require their kind and throw std::bad_variant_access otherwise. Config::get is the checked way to read.
  bool boolean() const { return std::get<bool>(data_); }
  std::int64_t integer() const { return std::get<std::int64_t>(data_); }
  const BigInteger& big_integer() const { return std::get<BigInteger>(data_); }
  double number() const;  ///< Of any kind for which is_number() holds.
  const std::string& string() const { return std::get<std::string>(data_); }
  const Bytes& bytes() const { return std::get<Bytes>(data_); }
  const List& list() const { return *std::get<std::shared_ptr<List>>(data_); }
  const Map& map() const { return *std::get<std::shared_ptr<Map>>(data_); }

  // Each stops sharing first. The reference is good until this value is next copied.
  List& edit_list();
  Map& edit_map();

  const Origin& origin() const { return origin_; }
  void set_origin(Origin origin) { origin_ = std::move(origin); }

  /// What a schema lets this node hold; null when anything goes.
  const std::shared_ptr<const Type>& type() const { return type_; }
  void set_type(std::shared_ptr<const Type> type) { type_ = std::move(type); }

  /// Equal in kind and content. Origins, types and the order of keys do not count, and NaN equals NaN.
  friend bool operator==(const Value& left, const Value& right);
  /// As to_inline_yaml.
  friend std::ostream& operator<<(std::ostream& out, const Value& value);

 private:
  std::variant<std::monostate, bool, std::int64_t, BigInteger, double, std::string, Bytes, std::shared_ptr<List>,
               std::shared_ptr<Map>>
      data_;
  Origin origin_;
  std::shared_ptr<const Type> type_;
};

/// Scalar keys with their values, in the order of insertion. A lookup takes constant time.
class Map {
 public:
  struct Entry {
    Value key;
    Value value;
  };

  Map() = default;
  Map(std::initializer_list<Entry> entries);

  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

  /// Null when the key is absent. As in Python, 1, 1.0 and true are one key.
  const Entry* entry(const Value& key) const;
  const Value* find(const Value& key) const;
  Value* find(const Value& key);
  bool contains(const Value& key) const { return entry(key) != nullptr; }

  /// A key that is already there keeps its place.
  Value& set(Value key, Value value);
  bool erase(const Value& key);

 private:
  void index_entry(std::size_t position);
  void rebuild_index();

  std::vector<Entry> entries_;
  std::vector<std::uint32_t> slots_;  // Open addressing; 1 + a position in entries_, or 0. Small maps have none.
};

}  // namespace ladon
