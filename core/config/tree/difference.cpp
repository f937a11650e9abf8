#include "core/config/tree/difference.h"

#include "core/config/tree/path.h"

namespace ladon {
namespace {

void visit_differences(const std::string& key, const Value* one, const Value* other, const DifferenceVisitor& visit);

void visit_entries(const std::string& key, const Map& one, const Map& other, const DifferenceVisitor& visit) {
  if (&one == &other) return;
  for (const auto& [name, value] : one) {
    const Value* match = other.find(name);
    if (match == nullptr || value.is_map() || value != *match)
      visit_differences(child_key(key, name, false), &value, match, visit);
  }
  for (const auto& [name, value] : other) {
    if (!one.contains(name)) visit_differences(child_key(key, name, false), nullptr, &value, visit);
  }
}

void visit_differences(const std::string& key, const Value* one, const Value* other, const DifferenceVisitor& visit) {
  const auto is_map = [](const Value* value) { return value != nullptr && value->is_map(); };
  if (is_map(one) && is_map(other)) return visit_entries(key, one->map(), other->map(), visit);
  if (is_map(one) && other == nullptr && !one->map().empty()) return visit_entries(key, one->map(), {}, visit);
  if (is_map(other) && one == nullptr && !other->map().empty()) return visit_entries(key, {}, other->map(), visit);
  if (one == nullptr || other == nullptr || *one != *other) visit(key, one, other);
}

}  // namespace

void for_each_difference(const Value& one, const Value& other, const DifferenceVisitor& visit) {
  visit_differences("", &one, &other, visit);
}

}  // namespace ladon
