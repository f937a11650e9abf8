#include "apps/runner/job/secrets.h"

#include <algorithm>
#include <cstdlib>

#include "core/config/interpolation/lenient.h"
#include "core/config/interpolation/variables.h"
#include "core/config/tree/any_node.h"
#include "core/process/descriptor.h"

namespace ladon {
namespace {

std::vector<std::string> copied_variables(const Composition& composition) {
  return composition.whole().get<std::vector<std::string>>("hydra.job.env_copy");
}

bool has_private_source(const Value& root) {
  std::set<const Source*> seen;
  return any_node(root, [&](const Value& value) {
    const Source* source = value.origin().source.get();
    return source != nullptr && seen.insert(source).second && readers_of(source->name) == Readers::owner;
  });
}

/// Those that the job's own keys and the words name.
std::set<std::string> variables_of_keys(const Composition& composition, const std::vector<std::string>& words) {
  // Most jobs name no variable, and Composition::job copies the top of the tree.
  if (!mentions_environment(composition.root) && !mentions_environment(List(words.begin(), words.end()))) return {};
  const Config job = composition.job();
  std::set<std::string> names = named_variables(job);
  const detail::PlacePtr& root = detail::Place::of(job);
  for (const std::string& word : words) {
    const auto place = std::make_shared<detail::Place>(detail::Place{root->scope, root, "", word});
    names.merge(named_variables(detail::Place::config(place)));
  }
  return names;
}

}  // namespace

std::set<std::string> job_variables(const Composition& composition, const std::vector<std::string>& words) {
  const Config whole = composition.whole();
  std::set<std::string> names = variables_of_keys(composition, words);
  for (const char* key : {"ladon.app", "hydra.job.env_set"}) names.merge(named_variables(whole[key]));
  for (const std::string& name : copied_variables(composition)) names.insert(name);
  return names;
}

std::set<std::string> secret_variables(const Composition& composition, const std::vector<std::string>& words) {
  const Config whole = composition.whole();
  std::set<std::string> names = job_variables(composition, words);
  names.merge(named_variables(whole["ladon"]));
  for (const char* key : {"hydra.callbacks", "hydra.launcher", "hydra.sweeper"}) {
    if (const std::optional<Config> node = whole.find(key)) names.merge(named_variables(*node));
  }
  return names;
}

Readers readers_of_config(const Composition& composition) {
  // Composing writes the values of the copied variables into hydra.job.env_set.
  const bool has_secret = !copied_variables(composition).empty() || has_private_source(composition.root);
  return has_secret ? Readers::owner : Readers::anyone;
}

Readers readers_of_values(const Composition& composition, const std::vector<std::string>& words) {
  const auto is_set = [](const std::string& name) { return std::getenv(name.c_str()) != nullptr; };
  return std::ranges::any_of(secret_variables(composition, words), is_set) ? Readers::owner
                                                                           : readers_of_config(composition);
}

std::vector<Diagnostic> exposed_params(Composition sweep) {
  sweep.scope = without_environment(std::move(sweep.scope));
  std::vector<Diagnostic> warnings;
  const auto warn = [&](const Config& node, const ConfigError&) {
    warnings.push_back(
        {.message = "this value comes from the environment, and the sweep's files and tables will show it",
         .origin = node.origin(),
         .key = node.key(),
         .notes = {"if it is a secret, write its reference in the job's config or on the command line"}});
  };
  for (const char* key : {"hydra.sweeper.search_space", "hydra.sweeper.params"}) {
    if (const std::optional<Config> params = sweep.whole().find(key)) resolve_leniently(*params, warn);
  }
  return warnings;
}

}  // namespace ladon
