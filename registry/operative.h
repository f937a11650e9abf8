#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include <ladon/object.h>

namespace ladon {

/// The operative config: what each built object really got.
///
/// An object has an entry under its node's key, and others refer to it as `${key}`. One that was built for the argument
/// in which it is written stands there instead. Where one node gives objects with different arguments, the later
/// entries are `key#2`, `key#3` and so on.
class Operative {
 public:
  /// The most entries for one node, since a factory may be called without end.
  static constexpr int most_variants = 100;

  enum class Place : bool { own_entry, in_its_owner };

  void add(const std::string& key, Place place, const Object& object, Value recipe);
  /// Lets recipe() find the object by its address alone, since a std::unique_ptr is about to take it.
  void remember_address(const Object& object);
  /// To be called once no owner can ask for those objects' recipes, since their addresses may be used again.
  void forget_addresses() { recipes_by_address_.clear(); }
  /// As Builder::recipe. A pointer that owns nothing is looked up by its address.
  Value recipe(const std::shared_ptr<const void>& object) const;
  const Map& entries() const { return entries_; }

  /// Called after each new entry.
  std::function<void()> on_change;

 private:
  std::string add_entry(const std::string& key, Value recipe);

  Map entries_;
  std::map<std::weak_ptr<const void>, Value, std::owner_less<>> recipes_;
  std::map<const void*, Value> recipes_by_address_;
  std::size_t next_sweep_ = 0;
};

}  // namespace ladon
