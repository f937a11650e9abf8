#include "registry/directives.h"

#include <algorithm>

#include <fmt/format.h>

#include <ladon/codec.h>

#include "core/config/fail.h"
#include "core/config/tree/place.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// As Config::find for a key of one step, but cheaper: each object is asked for five directives, and most have one.
std::optional<Config> own_entry(const Config& node, std::string_view name) {
  if (!node.written().is_map()) return std::nullopt;
  for (const auto& [key, slot] : node.written().map()) {
    if (key.is_string() && key.string() == name)
      return detail::Place::config(child_of(detail::Place::of(node), key, slot));
  }
  return std::nullopt;
}

}  // namespace

Directives read_directives(const Config& use, const std::string& interface, const Arguments& arguments, Timing timing) {
  const Config node = use.follow();
  const Value& value = node.written();
  const auto directive = [&](std::string_view name) -> std::optional<Config> {
    const auto passed = std::ranges::find(arguments, name, &Argument::name);
    if (passed != arguments.end() && std::holds_alternative<Value>(passed->content))
      return Config(Map{{name, std::get<Value>(passed->content)}})[name];
    return own_entry(node, name);
  };
  const auto flag = [&](const char* name, bool fallback) {
    const std::optional<Config> given = directive(name);
    return given ? given->as<bool>() : fallback;
  };

  const std::optional<Config> target = directive("_target_");
  if (!target || !value.is_map()) {
    const std::string wanted = "expected a map with a _target_ of the kind " + interface;
    if (!value.is_map()) throw use.error(wanted + ", found " + found(value));
    const bool is_misspelt = !did_you_mean("_target_", key_names(value.map())).empty();
    throw use.error(wanted + ", found one without",
                    {is_misspelt ? "the key is spelled _target_, with both underscores" : ""});
  }
  // The types of the options decide what C++ gets, so `_convert_` is checked and has no effect.
  if (const std::optional<Config> mode = directive("_convert_"))
    detail::read_choice(*mode, {"none", "partial", "object", "all"});

  std::string used_as;
  if (use.written().is_interpolation()) used_as = fmt::format("used as {} ({})", use.key(), use.origin().str());
  Directives directives{*target, std::move(used_as), flag("_partial_", false), flag("_recursive_", true),
                        flag("_shared_", false)};
  if (directives.is_partial && timing == Timing::now) {
    throw directive("_partial_")
        ->error("this place takes a built object, not a partial one",
                {"remove _partial_, or have the code take a ladon::Factory"});
  }
  if (directives.is_partial && directives.is_shared)
    throw directive("_shared_")->error("a partial builds an object at each call, so it cannot be shared");
  return directives;
}

void require_unique(const Config& use, const Directives& directives, bool is_shared_only) {
  if (directives.is_shared) {
    throw use.follow()["_shared_"].error(
        "a shared object cannot go to a std::unique_ptr",
        {"remove _shared_, or have the code take a std::shared_ptr", directives.used_as});
  }
  if (is_shared_only) {
    throw directives.target.error(
        "this target's object cannot go to a std::unique_ptr",
        {"the target must not return a std::shared_ptr, and its interface needs a virtual destructor",
         "or have the code take a std::shared_ptr", directives.used_as});
  }
}

ConfigError not_recursive(const Config& node) {
  return node.error("this argument takes a built object, which '_recursive_: false' forbids");
}

ConfigError cycle(const Config& use, std::vector<std::string> keys) {
  keys.push_back(keys[0]);
  return ConfigError(Diagnostic{"these objects need each other: " + text::join(keys, " -> "), use.origin(), use.key()});
}

}  // namespace ladon
