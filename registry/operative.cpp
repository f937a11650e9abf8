#include "registry/operative.h"

#include <fmt/format.h>

namespace ladon {

void Operative::add(const std::string& key, Place place, const Object& object, Value recipe) {
  if (place == Place::own_entry) recipe = "${" + add_entry(key.empty() ? "." : key, std::move(recipe)) + "}";
  if (recipes_.size() > next_sweep_) {
    std::erase_if(recipes_, [](const auto& known) { return known.first.expired(); });
    next_sweep_ = 2 * recipes_.size();
  }
  recipes_.insert_or_assign(object.pointer(), std::move(recipe));
}

std::string Operative::add_entry(const std::string& key, Value recipe) {
  for (int variant = 1;; ++variant) {
    const bool is_last = variant > most_variants;
    std::string name = variant == 1 ? key : is_last ? key + "#more" : fmt::format("{}#{}", key, variant);
    if (const Value* known = entries_.find(name)) {
      if (is_last || *known == recipe) return name;
      continue;
    }
    entries_.set(name, is_last ? "more objects, with other arguments, are not listed" : std::move(recipe));
    if (on_change) on_change();
    return name;
  }
}

void Operative::remember_address(const Object& object) {
  recipes_by_address_.insert_or_assign(object.pointer().get(), recipe(object.pointer()));
}

Value Operative::recipe(const std::shared_ptr<const void>& object) const {
  if (object.use_count() == 0) {
    const auto unique = recipes_by_address_.find(object.get());
    return unique != recipes_by_address_.end() ? unique->second : Value();
  }
  const auto known = recipes_.find(object);
  return known != recipes_.end() ? known->second : Value();
}

}  // namespace ladon
