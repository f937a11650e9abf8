#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include <ladon/value.h>

namespace ladon {

/// A value on the command line.
struct Element {
  Value value;
  /// The value as Hydra writes it into a job's overrides. It keeps the quotes that the user wrote.
  std::string text;

  /// As Hydra writes a value that it has computed: unquoted, so that the string '1' is read back as a number.
  static Element of(Value value);
  /// With the quotes that it takes to be read back as the same value.
  static Element exactly(Value value);
};

/// Many values for one key.
struct Sweep {
  /// a,b,c or choice(a,b,c).
  struct Choice {
    std::vector<Element> elements;
    bool bare = false;  ///< Written without choice().
  };
  struct Range {
    Value start, stop, step;
    bool backwards = false;  ///< Whether its numbers come last first.
  };
  /// Only a search can draw from it.
  struct Interval {
    Value start, end;
  };
  /// The options of a group whose names match.
  struct Glob {
    std::vector<std::string> include, exclude;
  };
  /// Keys whose sweeps advance together. The override's own key only names the pairing.
  struct Zip {
    std::vector<std::string> keys;
    std::vector<Sweep> sweeps;
  };

  std::variant<Choice, Range, Interval, Glob, Zip> values;
  std::set<std::string> tags;
  bool shuffled = false;
};

/// extend_list(a,b).
struct Extension {
  Element items;
};

using Term = std::variant<Element, Sweep, Extension>;

/// One `key=value` of a command line.
struct Override {
  enum class Action : std::uint8_t {
    change,     ///< key=value
    add,        ///< +key=value
    force_add,  ///< ++key=value
    remove,     ///< ~key or ~key=value
  };

  Action action = Action::change;
  std::string key;  ///< A config key or a group.
  std::optional<std::string> package;
  Term term = Element::of(nullptr);  ///< Stays null for `~key`.
  Origin origin;                     ///< Of the key.

  const std::string& line() const { return origin.source->text; }
  /// The key with its package: "db@backup".
  std::string target() const { return package ? key + "@" + *package : key; }
  /// "", "+", "++" or "~".
  std::string prefix() const;
  const Sweep* sweep() const { return std::get_if<Sweep>(&term); }
  /// Null unless the term is an element.
  const Value* value() const;
  bool is_for_hydra() const { return key.starts_with("hydra.") || key.starts_with("hydra/"); }
  bool is_for_ladon() const { return key.starts_with("ladon."); }
  bool is_setting() const { return is_for_hydra() || is_for_ladon(); }
};

/// Hydra's override grammar. Beyond it: `=` and non-ASCII text in unquoted values, keys that start with a digit,
/// quoted keys in maps, extend_list and zip. Throws ConfigError with a caret.
Override parse_override(const std::string& line);
std::vector<Override> parse_overrides(const std::vector<std::string>& lines);

}  // namespace ladon
