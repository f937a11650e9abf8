#include <map>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "apps/runner/inspect/inspect.h"
#include "core/text/text.h"

namespace ladon {
namespace {

std::string group_lines(Repository& repository, bool of_hydra) {
  std::string lines;
  for (const std::string& group : repository.groups()) {
    if ((group == "hydra" || group.starts_with("hydra/")) != of_hydra) continue;
    lines += fmt::format("{}: {}\n", group, text::join(repository.options(group), ", "));
  }
  return lines;
}

/// Python's string.Template: $NAME is replaced, and $$ is a dollar.
std::string fill(const Config& node, Repository& repository, const std::string& config) {
  const std::map<std::string_view, std::string> fields = {{"FLAGS_HELP", flags_help()},
                                                          {"HYDRA_CONFIG_GROUPS", group_lines(repository, true)},
                                                          {"APP_CONFIG_GROUPS", group_lines(repository, false)},
                                                          {"CONFIG", config},
                                                          {"$", "$"}};
  const auto pattern = node.as<std::string>();
  std::string out;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    out += pattern[at];
    if (pattern[at] != '$') continue;
    for (const auto& [name, content] : fields) {
      if (pattern.compare(at + 1, name.size(), name) != 0) continue;
      out.replace(out.size() - 1, 1, content);
      at += name.size();
      break;
    }
  }
  return out + "\n";
}

}  // namespace

std::string app_help(Composer& composer, const std::vector<Override>& overrides, bool resolve) {
  // Help is most wanted when the config does not compose yet, so a fault takes the config's place.
  try {
    const Composition composition = composer.compose(overrides);
    const Config job = composition.job();
    const std::string config = to_yaml(resolve ? resolve_for_display(job) : job.written());
    return fill(composition.whole()["hydra.help.template"], composer.repository(), config);
  } catch (const ConfigError& error) {
    Composer bare({.job_name = composer.options().job_name});
    return fill(bare.compose({}).whole()["hydra.help.template"], composer.repository(),
                fmt::format("It does not compose yet: {}\n", error.what()));
  }
}

std::string hydra_help(Composer& composer, const std::vector<Override>& overrides) {
  Composer::Options options = composer.options();
  options.config_name.clear();
  Composer bare(std::move(options));
  const Config hydra = bare.compose(overrides).whole()["hydra"];
  return fill(hydra["hydra_help.template"], bare.repository(), to_yaml(Map{{"hydra", hydra.written()}}));
}

}  // namespace ladon
