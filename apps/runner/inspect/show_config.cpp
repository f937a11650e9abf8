#include <fmt/format.h>

#include <ladon/formats.h>

#include "apps/runner/inspect/inspect.h"
#include "core/config/fail.h"
#include "core/config/interpolation/evaluator.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/edit.h"

namespace ladon {
namespace {

/// The tree without what `--cfg PART` leaves out.
Value visible(Value root, const std::string& part) {
  if (part == "job" || part == "all") {
    root.edit_map().erase("ladon");
    if (part == "job") root.edit_map().erase("hydra");
    return root;
  }
  Value node = *root.map().find(part);
  if (part == "hydra") {
    node.edit_map().erase("help");
    node.edit_map().erase("hydra_help");
  }
  return Map{{part, std::move(node)}};
}

Config package_of(const Config& tree, const std::string& package) {
  Config node = tree[package].follow();
  if (node.written().is_null()) throw node.error("there is nothing to show, since this is null");
  return node;
}

}  // namespace

Value resolve_for_display(const Config& node) {
  interpolation::Evaluator evaluator(interpolation::Evaluator::Mode::in_place);
  return evaluator.resolve(evaluator.enter(detail::Place::of(node)));
}

std::string show_config(const Composition& composition, const CommandLine& line) {
  const std::string& part = *line.cfg;
  const Config tree = part == "job" ? composition.job() : composition.whole();
  const auto content = [&](const Config& node) { return line.resolve ? resolve_for_display(node) : node.written(); };
  const auto print = [&](const Value& value) { return line.wants_json() ? to_json(value) : to_yaml(value); };

  if (!line.package || line.package->empty() || line.package == "_global_") {
    const bool is_one_node = part == "hydra" || part == "ladon";
    return print(visible(is_one_node ? nest({part}, content(tree[part])) : content(tree), part));
  }
  const std::string top = split_path(*line.package)[0];
  if (!visible(composition.root, part).map().contains(top) && composition.root.map().contains(top)) {
    fail({}, fmt::format("--cfg {} does not show '{}'", part, top),
         {"use --cfg " + (top == "hydra" || top == "ladon" ? top : "job")});
  }
  const Config node = package_of(tree, *line.package);
  if (line.wants_json()) return to_json(content(node));
  if (!node.written().is_container()) return python::str(node.written()) + "\n";
  return fmt::format("# @package {}\n{}", *line.package, to_yaml(content(node)));
}

}  // namespace ladon
