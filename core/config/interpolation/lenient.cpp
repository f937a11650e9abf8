#include "core/config/interpolation/lenient.h"

#include "core/config/interpolation/evaluator.h"

namespace ladon {

Value resolve_leniently(const Config& node, const FaultHandler& on_fault) {
  Value value = node.written();
  if (!value.is_container() && !value.is_interpolation()) return value;
  try {
    return node.resolved();  // One read of a whole container computes each of its values only once.
  } catch (const interpolation::MissingValue&) {
    if (value.is_interpolation()) return "???";
  } catch (const interpolation::UnknownResolver&) {
    if (value.is_interpolation()) return value;
  } catch (const ConfigError& error) {
    if (value.is_interpolation() && on_fault) on_fault(node, error);
  }

  if (value.is_list()) {
    auto resolved = value.edit_list().begin();
    for (const Config& element : node.elements()) *resolved++ = resolve_leniently(element, on_fault);
  } else if (value.is_map()) {
    // The items have their keys only as text, and a key may be a number.
    const std::vector<Config::Item> items = node.items();
    auto item = items.begin();
    for (const auto& [key, child] : node.written().map())
      *value.edit_map().find(key) = resolve_leniently(item++->node, on_fault);
  }
  return value;
}

}  // namespace ladon
