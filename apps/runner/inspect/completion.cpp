// --shell-completion. The shell's function passes the line up to the cursor in COMP_LINE, as Hydra's does, and gets
// back each whole word that the last one could become.

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <ladon/job.h>

#include "apps/runner/inspect/completion_scripts.h"
#include "apps/runner/inspect/inspect.h"
#include "core/config/fail.h"
#include "core/config/python/spelling.h"
#include "core/process/this_process.h"
#include "core/text/text.h"
#include "registry/catalog.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// Splits a line as a shell would, but expands nothing. The last word is the one at the cursor, and may be empty.
Words split_words(std::string_view line) {
  Words words(1);
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == '\\' && quote != '\'' && at + 1 < line.size()) {
      words.back() += line[++at];
    } else if (quote != 0 ? c == quote : text::is_one_of(c, "'\"")) {
      quote = quote != 0 ? '\0' : c;
    } else if (quote != 0 || !text::is_blank(c)) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

Words paths(const std::string& typed, bool folders_only) {
  const std::string folder = typed.substr(0, typed.rfind('/') + 1);
  Words found;
  std::error_code error;
  for (fs::directory_iterator item(folder.empty() ? "." : folder, error); item != fs::directory_iterator();
       item.increment(error)) {
    const std::string name = item->path().filename().string();
    if (name.starts_with('.') && typed.size() == folder.size()) continue;
    if (item->is_directory(error)) {
      found.push_back(folder + name + "/");
    } else if (!folders_only) {
      found.push_back(folder + name);
    }
  }
  return found;
}

Words prefixed(const std::string& prefix, Words words) {
  for (std::string& word : words) word.insert(0, prefix);
  return words;
}

class Completer {
 public:
  using OptionsFor = std::function<Composer::Options(const CommandLine&)>;

  /// `earlier` are the words between the program's name and the cursor's word.
  Completer(const Words& earlier, Catalog& catalog, const OptionsFor& options_for) : catalog_(catalog) {
    CommandLine line;
    const std::vector<FlagUsage> flags = flag_usages();
    for (const std::string& word : earlier) {
      if (word.starts_with('-')) {
        const std::size_t equals = std::min(word.find('='), word.size());
        const auto flag = std::ranges::find_if(flags, [name = word.substr(0, equals)](const FlagUsage& usage) {
          return name == usage.name || name == usage.short_name;
        });
        open_flag_ = flag != flags.end() && !flag->value.empty() ? std::optional(*flag) : std::nullopt;
        if (open_flag_ && equals < word.size()) take_value(word.substr(equals + 1), line);
      } else if (open_flag_) {
        take_value(word, line);
      } else {
        line.overrides.push_back(word);
      }
    }
    // A line that is being typed is often wrong. What can be known without the wrong part is still offered.
    try {
      composer_.emplace(options_for(line));
      compose(line.overrides);
    } catch (const Error&) {
      return;
    }
  }

  Words candidates(const std::string& typed) {
    if (typed.starts_with('-')) {
      Words names;
      for (const FlagUsage& flag : flag_usages()) names.emplace_back(flag.name);
      return names;
    }
    if (open_flag_) return flag_values(typed);
    const std::string prefix = typed.substr(0, std::min(typed.find_first_not_of("+~"), typed.size()));
    const std::size_t equals = typed.find('=');
    if (equals == std::string::npos) {
      Words names = keys(typed.substr(prefix.size()), prefix == "~" ? "" : "=");
      for (const std::string& group : groups(typed.substr(prefix.size())))
        names.push_back(prefix == "~" ? group : group + "=");
      return prefixed(prefix, std::move(names));
    }
    // In a sweep or a list, it is the last choice that is being typed.
    const std::size_t start = std::max(equals, typed.find_last_of("=,[")) + 1;
    return prefixed(typed.substr(0, start),
                    values(typed.substr(prefix.size(), equals - prefix.size()), typed.substr(start)));
  }

 private:
  void take_value(const std::string& value, CommandLine& line) {
    if (open_flag_->name == "--config-path") line.config_path = value;
    if (open_flag_->name == "--config-name") line.config_name = value;
    if (open_flag_->name == "--config-dir") line.config_dir = value;
    if (open_flag_->name == "--version-base") line.version_base = value;
    open_flag_.reset();
  }

  void compose(const Words& lines) {
    std::vector<Override> overrides;
    const auto try_to_compose = [&] {
      try {
        tree_ = composer_->compose_for_sweep(overrides).whole();
        return true;
      } catch (const ConfigError&) {
        return false;
      }
    };
    try_to_compose();
    for (const std::string& line : lines) {
      try {
        overrides.push_back(parse_override(line));
      } catch (const ConfigError&) {
        continue;
      }
      if (!try_to_compose()) overrides.pop_back();
    }
  }

  Words flag_values(const std::string& typed) {
    const FlagUsage& flag = *open_flag_;
    if (flag.name == "--config-name") return composer_ ? composer_->repository().options("") : Words();
    if (flag.name == "--targets") return targets("");
    if (flag.name == "--shell-completion") return {"install=bash", "install=fish", "install=zsh"};
    if (flag.value.starts_with("DIR")) return paths(typed, true);
    return flag.value == "KEY" ? keys(typed, "") : flag.choices;
  }

  /// Hydra's own groups are many, so they are offered only once the user has typed "hydra".
  Words groups(const std::string& typed) {
    Words groups = composer_ ? composer_->repository().groups() : Words();
    std::erase(groups, "hydra");
    if (!typed.starts_with("hydra"))
      std::erase_if(groups, [](const std::string& group) { return group.starts_with("hydra/"); });
    return groups;
  }

  /// The keys of the map that `typed` has reached. One with keys below it ends in a dot, and any other in `ending`.
  Words keys(const std::string& typed, const std::string& ending) {
    const std::string owner = typed.substr(0, typed.rfind('.') + 1);
    const Path path = split_path(owner.substr(0, owner.empty() ? 0 : owner.size() - 1));
    const Value* node = find_written(tree_.written(), path);
    Words keys;
    if (node != nullptr && node->is_map()) {
      for (const auto& [name, child] : node->map())
        keys.push_back(owner + python::str(name) + (child.is_map() && !child.map().empty() ? "." : ending));
    } else if (node != nullptr && node->is_list()) {
      for (std::size_t i = 0; i < node->list().size(); ++i)
        keys.push_back(fmt::format("{}{}{}", owner, i, node->list()[i].is_map() ? "." : ending));
    }
    for (const Parameter& parameter : catalog_.parameters(tree_, path)) {
      const auto is_written = [&](const std::string& name) { return node->map().contains(name); };
      if (!parameter.type || (node != nullptr && node->is_map() && std::ranges::any_of(parameter.names, is_written)))
        continue;
      keys.push_back(owner + parameter.names[0] + (parameter.type->kind == Type::Kind::record ? "." : ending));
    }
    return keys;
  }

  Words targets(const std::string& interface) {
    Words names;
    for (const Signature* target : catalog_.signatures()) {
      if (interface.empty() || target->interface == interface) names.push_back(target->names[0]);
    }
    return names;
  }

  std::optional<Parameter> parameter_at(Path path) {
    if (path.empty()) return std::nullopt;
    const std::string name = path.back();
    path.pop_back();
    for (const Parameter& parameter : catalog_.parameters(tree_, path)) {
      if (parameter.answers_to(name)) return parameter;
    }
    return std::nullopt;
  }

  /// What the node at `path` must be: as its owner declares, or else of the kind that it is now.
  std::string interface_at(Path path) {
    const std::optional<Parameter> parameter = parameter_at(path);
    if (parameter && parameter->type && parameter->type->is_open()) return parameter->type->name;
    path.emplace_back("_target_");
    const Value* name = find_written(tree_.written(), path);
    const Signature* present = name != nullptr && name->is_string() ? catalog_.find(name->string()) : nullptr;
    return present != nullptr ? present->interface : "";
  }

  Words values(const std::string& key, const std::string& typed) {
    const std::string group = key.substr(0, key.find('@'));
    if (composer_ && composer_->repository().is_group(group)) return composer_->repository().options(group);
    if (key == "ladon.app") return targets(type_name(typeid(App)));
    const Path path = split_path(key);
    if (path.empty()) return {};
    if (path.back() == "_target_") return targets(interface_at({path.begin(), path.end() - 1}));

    const Value* present = find_written(tree_.written(), path);
    const std::optional<Parameter> parameter = parameter_at(path);
    const Type type = parameter && parameter->type            ? *parameter->type
                      : present != nullptr && present->type() ? *present->type()
                                                              : Type();
    Words values = type.choices;
    if (parameter)
      std::ranges::transform(parameter->choices, std::back_inserter(values),
                             [](const Value& choice) { return Element::exactly(choice).text; });
    if (type.kind == Type::Kind::boolean || (present != nullptr && present->is_bool())) values = {"false", "true"};
    if (!values.empty()) return values;
    if (type.name == "path" || typed.starts_with('.') || text::is_one_of('/', typed)) return paths(typed, false);
    if (present == nullptr || present->is_container() || present->is_missing() || present->is_interpolation())
      return {};
    return {Element::of(*present).text};
  }

  Catalog& catalog_;
  std::optional<FlagUsage> open_flag_;  // The flag whose value comes next.
  std::optional<Composer> composer_;
  Config tree_;
};

std::string answer(Catalog& catalog, const Completer::OptionsFor& options_for) {
  const Words words = split_words(this_process::variable("COMP_LINE").value_or(""));
  if (words.size() < 2) return "";
  const Words earlier(words.begin() + 1, words.end() - 1);
  const std::string& typed = words.back();
  const bool is_in_command = std::ranges::find(earlier, "--") != earlier.end();

  const Words candidates =
      is_in_command ? paths(typed, false) : Completer(earlier, catalog, options_for).candidates(typed);
  std::string out;
  for (const std::string& word : std::set(candidates.begin(), candidates.end())) {
    if (word.starts_with(typed) && word == text::printable(word)) out += word + "\n";
  }
  return out;
}

}  // namespace

std::string shell_completion(const std::string& request, const std::string& program, const Registry& registry,
                             const std::function<Composer::Options(const CommandLine&)>& options_for) {
  const Words parts = text::split(request, '=');
  const std::string name = fs::path(program).filename().string();
  if (parts.size() == 2 && parts[0] == "install") return install_script(parts[1], name);
  if (parts.size() == 2 && parts[0] == "uninstall") return uninstall_script(parts[1], name);
  if (parts.size() == 2 && parts[0] == "query") return answer(*Catalog::of(registry), options_for);
  fail({},
       fmt::format("expected install=SHELL or uninstall=SHELL after --shell-completion, found '{}'",
                   text::printable(request)),
       {fmt::format("as in: eval \"$({} -sc install=bash)\"", name)});
}

}  // namespace ladon
