#pragma once

#include <cstdint>
#include <string>

#include <ladon/value.h>

namespace ladon {

/// One --where: `KEY=VALUE` or `KEY!=VALUE` with any value of an override or several, or `KEY<NUMBER` with any of
/// `<`, `<=`, `>` and `>=`.
class Condition {
 public:
  /// Throws ConfigError.
  explicit Condition(std::string text);

  const std::string& text() const { return text_; }
  const std::string& key() const { return key_; }
  /// Whether it asks for an order, which only numbers have.
  bool is_bound() const { return relation_ != Relation::equal && relation_ != Relation::unequal; }
  bool is_about_numbers() const { return wanted_[0].is_number(); }
  bool holds_for(const Value& value) const;

 private:
  enum class Relation : std::uint8_t { equal, unequal, less, at_most, greater, at_least };

  std::string text_;
  std::string key_;
  Relation relation_ = Relation::equal;
  std::string written_;  // All that follows the sign.
  List wanted_;          // Never empty.
};

}  // namespace ladon
