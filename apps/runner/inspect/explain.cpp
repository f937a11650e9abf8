#include <algorithm>

#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/type.h>

#include "apps/runner/inspect/inspect.h"
#include "core/config/interpolation/evaluator.h"
#include "core/text/text.h"

namespace ladon {
namespace {

std::string spell(const Value& value) {
  constexpr std::size_t longest = 200;
  return text::shorten(to_inline_yaml(value), longest);
}

/// Whether the values are equal, and were written in the same place.
bool is_same(const Value& a, const Value& b) {
  return a == b && a.origin().source == b.origin().source && a.origin().line == b.origin().line;
}

/// What happened to each value at and below one key while the config was composed. A list counts as one value.
class History {
 public:
  explicit History(std::string key) : key_(std::move(key)), path_(split_path(key_)) {}

  void observe(const Value& root, const Origin& step) {
    Map now;
    if (const Value* node = find_written(root, path_)) flatten(*node, key_, now);
    for (const auto& [key, value] : latest_) {
      if (now.contains(key)) continue;
      const auto is_below = [prefix = key.string() + "."](const Map::Entry& leaf) {
        return leaf.key.string().starts_with(prefix);
      };
      if (std::ranges::none_of(now, is_below)) add(key, step, "removed");
    }
    for (const auto& [key, value] : now) {
      const Value* before = latest_.find(key);
      if (before != nullptr && is_same(*before, value)) continue;
      // A list that kept its origin had one of its elements set.
      const bool is_edited = before != nullptr && before->origin().source == value.origin().source &&
                             before->origin().line == value.origin().line;
      add(key, is_edited ? step : value.origin(), spell(value));
    }
    latest_ = std::move(now);
  }

  /// For each key, a list of [where, what].
  const Map& events() const { return events_; }
  const Map& latest() const { return latest_; }

 private:
  static void flatten(const Value& node, const std::string& key, Map& leaves) {
    if (!node.is_map() || node.map().empty()) {
      leaves.set(key, node);
      return;
    }
    for (const auto& [name, child] : node.map()) flatten(child, child_key(key, name, false), leaves);
  }

  void add(const Value& key, const Origin& origin, const std::string& what) {
    if (!events_.contains(key)) events_.set(key, List());
    events_.find(key)->edit_list().emplace_back(List{origin.source ? origin.str() : "ladon", what});
  }

  std::string key_;
  Path path_;
  Map latest_;
  Map events_;
};

class Explainer {
 public:
  Explainer(Composer& composer, const std::vector<Override>& overrides) : composer_(composer), overrides_(overrides) {}

  /// Explains `key`, and then each key that it refers to.
  std::string run(const std::string& key) && {
    enqueue(key);
    for (std::size_t i = 0; i < queue_.size() && i < most_keys; ++i) explain_one(std::string(queue_[i]));
    return std::move(out_);
  }

 private:
  static constexpr std::size_t most_keys = 50;

  void enqueue(const std::string& key) {
    if (std::ranges::find(queue_, key) == queue_.end()) queue_.push_back(key);
  }

  void explain_one(const std::string& key) {
    History history(key);
    const Composition composition =
        composer_.compose(overrides_, [&](const Value& root, const Origin& step) { history.observe(root, step); });
    const Path path = split_path(key);
    const bool is_setting = !path.empty() && (path[0] == "hydra" || path[0] == "ladon");
    const Config tree = is_setting ? composition.whole() : composition.job();
    if (history.events().empty()) {
      if (!path.empty() && !tree.contains(key) && explain_default(composition, path)) return;
      // The key lies behind an interpolation, or is a mistake, which the lookup reports.
      const Config node = tree[key];
      out_ += fmt::format("{}{} = {}\n  through an interpolation, from {}\n", out_.empty() ? "" : "\n", key,
                          value_of(node), node.origin().str());
      return enqueue(node.key());
    }

    for (const auto& [leaf, events] : history.events()) {
      const std::optional<Config> node = history.latest().contains(leaf) ? tree.find(leaf.string()) : std::nullopt;
      const std::string state = node                              ? "= " + value_of(*node)
                                : history.latest().contains(leaf) ? "= " + spell(*history.latest().find(leaf))
                                                                  : "is not set";
      out_ += fmt::format("{}{} {}\n", out_.empty() ? "" : "\n", leaf.string(), state);
      std::size_t width = 0;
      for (const Value& event : events.list()) width = std::max(width, event.list()[0].string().size());
      for (const Value& event : events.list())
        out_ += fmt::format("  {:<{}}  {}\n", event.list()[0].string(), width, event.list()[1].string());
      if (node && node->written().is_interpolation())
        enqueue_references(interpolation::parse(node->written().string(), {}), *node);
    }
  }

  /// Explains a key that is not set, if a target declares it as an argument. Returns whether one does.
  bool explain_default(const Composition& composition, const Path& path) {
    if (!composition.scope.plugins) return false;
    for (const Parameter& parameter :
         composition.scope.plugins->parameters(composition.whole(), {path.begin(), path.end() - 1})) {
      if (!parameter.answers_to(path.back())) continue;
      out_ += fmt::format(
          "{}{} is not set\n  {}\n", out_.empty() ? "" : "\n", text::join(path, "."),
          parameter.is_required ? "its target requires it" : "its target's default is " + spell(parameter.fallback));
      return true;
    }
    return false;
  }

  static std::string value_of(const Config& node) {
    try {
      return node.written().is_missing() ? "???" : spell(node.resolved());
    } catch (const ConfigError& error) {
      return fmt::format("<{}>", error.diagnostic().message);
    }
  }

  /// Queues the keys that `expression` refers to, if they are spelled out and exist.
  void enqueue_references(const interpolation::Expression& expression, const Config& node) {
    using Kind = interpolation::Expression::Kind;
    for (const interpolation::Expression& part : expression.parts) enqueue_references(part, node);
    if (expression.kind != Kind::reference || expression.parts.size() != 1 ||
        expression.parts[0].kind != Kind::constant)
      return;
    try {
      const auto target =
          interpolation::Evaluator().select_from(detail::Place::of(node), expression.parts[0].value.string());
      if (target.place) enqueue(target.place->full_key());
    } catch (const ConfigError&) {
      return;  // value_of has shown the fault.
    }
  }

  Composer& composer_;
  const std::vector<Override>& overrides_;
  std::vector<std::string> queue_;
  std::string out_;
};

}  // namespace

std::string explain(Composer& composer, const std::vector<Override>& overrides, const std::string& key) {
  return Explainer(composer, overrides).run(key);
}

}  // namespace ladon
