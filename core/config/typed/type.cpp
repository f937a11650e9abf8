#include <ladon/type.h>

#include "core/text/text.h"

namespace ladon {

Type Type::list_of(Type element) { return {.kind = Kind::list, .element = std::make_shared<Type>(std::move(element))}; }
Type Type::map_of(Type element) { return {.kind = Kind::map, .element = std::make_shared<Type>(std::move(element))}; }

Type Type::or_null() const {
  Type type = *this;
  type.nullable = true;
  return type;
}

std::string Type::str() const {
  const auto base = [this]() -> std::string {
    if (!name.empty()) return kind == Kind::factory ? "factory of " + name : name;
    switch (kind) {
      case Kind::any:
      case Kind::object:
      case Kind::factory: return "any";
      case Kind::boolean: return "bool";
      case Kind::integer: return "integer";
      case Kind::real: return "number";
      case Kind::string: return "string";
      case Kind::choice: return text::join(choices, " | ");
      case Kind::list: return element ? "list of " + element->str() : "list";
      case Kind::map:
      case Kind::record: break;
    }
    return element ? "map of " + element->str() : "map";
  };
  return nullable ? base() + " or null" : base();
}

}  // namespace ladon
