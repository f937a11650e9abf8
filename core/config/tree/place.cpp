#include "core/config/tree/place.h"

#include "core/config/python/spelling.h"

namespace ladon::detail {

PlacePtr Place::root(Value value, Scope scope) {
  return std::make_shared<Place>(Place{.scope = std::make_shared<Scope>(std::move(scope)), .value = std::move(value)});
}

std::string Place::full_key() const {
  return parent ? child_key(parent->full_key(), key, parent->value.is_list()) : "";
}

Path Place::path() const {
  if (!parent) return {};
  Path steps = parent->path();
  steps.push_back(python::str(key));
  return steps;
}

PlacePtr root_of(PlacePtr place) {
  while (place->parent) place = place->parent;
  return place;
}

PlacePtr child_of(const PlacePtr& parent, Value key, const Value& slot) {
  return std::make_shared<Place>(Place{parent->scope, parent, std::move(key), slot, &slot, parent->is_final});
}

}  // namespace ladon::detail
