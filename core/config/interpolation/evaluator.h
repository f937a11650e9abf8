#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/config/interpolation/syntax.h"
#include "core/config/tree/limits.h"
#include "core/config/tree/place.h"

namespace ladon::interpolation {

using detail::PlacePtr;

/// A read reached a `???`. Resolving a whole tree leaves `???` there instead of failing.
class MissingValue : public ConfigError {
 public:
  /// Adds the note that says how to give `missing` a value.
  MissingValue(Diagnostic diagnostic, PlacePtr missing);

  /// The key that a MissingValue with this diagnostic lacked; empty for any other fault.
  static std::optional<std::string> key_in(const Diagnostic& diagnostic);

  PlacePtr place;
};

/// A call of a resolver that ladon lacks, though another program that reads the config may have it.
class UnknownResolver : public ConfigError {
 public:
  using ConfigError::ConfigError;
};

/// The end of a walk along a key.
struct Selection {
  PlacePtr place;  ///< Null when the key leads nowhere; then the rest says where it stopped.
  PlacePtr last;   ///< Null when the key climbs past the root.
  std::string step;

  /// Such as "'optim' has no key 'l'", with a suggestion.
  Diagnostic explain() const;
};

/// One read of a config. It remembers what it has computed, so no interpolation is evaluated twice, and it keeps all
/// that changes to itself, so any number may read one tree at once.
class Evaluator {
 public:
  /// How resolve() treats the nodes that it has finished.
  enum class Mode : bool {
    pure,
    /// As OmegaConf.resolve, behind `--resolve`: later interpolations see the result as if it had been written there.
    in_place,
  };

  explicit Evaluator(Mode mode = Mode::pure) : mode_(mode) {}

  /// Registers a place that was reached before this read, so that reaching it again is noticed. Call it first.
  PlacePtr enter(const PlacePtr& place);
  /// The place of `slot`, which `parent` holds under `key`.
  PlacePtr child(const PlacePtr& parent, const Value& key, const Value& slot);

  /// The node that `place` stands for.
  PlacePtr follow(const PlacePtr& place);
  Value resolve(const PlacePtr& place);
  /// The node's value as it now stands, with nothing resolved for the purpose.
  const Value& value(const PlacePtr& place) const;

  /// Walks `path` down from `start`, following the interpolations on the way but not one at the end.
  Selection select(const PlacePtr& start, const Path& path, Keys keys = Keys::also_integers);
  /// The same for a key that is written in the interpolation `at`: from the root, or with leading dots from `at`.
  Selection select_from(const PlacePtr& at, std::string_view key, Keys keys = Keys::also_integers);

  // For the built-in resolvers. `at` is the node whose interpolation is being evaluated.

  PlacePtr evaluate(const Expression& expression, const PlacePtr& at);
  /// The node that `${key}` stands for.
  PlacePtr reference(const PlacePtr& at, const std::string& key);
  PlacePtr result(const PlacePtr& at, Value value, bool is_final = true);
  limits::Budget& budget() { return budget_; }
  [[noreturn]] void fail(const PlacePtr& at, std::string message, std::vector<std::string> notes = {}) const;

 private:
  struct State {
    PlacePtr target;
    std::optional<Value> resolved;
    bool following = false;
    bool resolving = false;
  };
  class Visit;

  Value resolve_child(const PlacePtr& parent, const Value& key, const Value& slot);
  Value settle(const PlacePtr& place, Value resolved);
  Value resolve_container(const PlacePtr& place);
  std::string join(const Expression& expression, const PlacePtr& at);
  bool calls_foreign_resolver(const Expression& expression, const PlacePtr& at);
  PlacePtr call(const Expression& expression, const PlacePtr& at);
  Diagnostic diagnose(const PlacePtr& at, std::string message, std::vector<std::string> notes) const;
  [[noreturn]] void fail_cycle(const PlacePtr& again) const;

  Mode mode_;
  std::map<std::pair<const detail::Place*, const Value*>, PlacePtr> children_;  // One object for each place.
  std::unordered_map<PlacePtr, State> states_;
  std::vector<PlacePtr> waiting_;  // The interpolations in progress, outermost first.
  int depth_ = 0;
  limits::Budget budget_{"interpolations"};
};

/// A resolver that needs the tree, or the unresolved nodes of its arguments.
using BuiltinResolver = PlacePtr (*)(Evaluator&, const PlacePtr& at, const std::vector<PlacePtr>& arguments);
const std::map<std::string, BuiltinResolver, std::less<>>& builtin_resolvers();

}  // namespace ladon::interpolation
