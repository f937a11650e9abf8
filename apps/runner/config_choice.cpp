#include "apps/runner/config_choice.h"

#include <fmt/format.h>

#include "apps/runner/installation.h"
#include "core/config/fail.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// The first of ./cfgs and the shipped tree that has the config, or else the first that exists.
fs::path default_config_path(const std::string& config_name, const VersionBase& version_base) {
  fs::path fallback;
  for (const fs::path& folder : {fs::path("cfgs"), share_folder() / "cfgs"}) {
    std::error_code ignored;
    if (!fs::is_directory(folder, ignored)) continue;
    Composer composer({.config_path = folder, .version_base = version_base});
    if (config_name.empty() || composer.repository().find(config_name) != nullptr) return folder;
    if (fallback.empty()) fallback = folder;
  }
  return fallback;
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// Why a config that the manual names may be missing, unless the user has a tree of their own.
std::string advise_on_missing_config(const Composer::Options& options) {
  const fs::path shipped = share_folder() / "cfgs";
  if (!options.config_path.empty() && options.config_path != shipped) return "";
  if (is_file(shipped / "train.yaml")) return "a plugin's configs need its build folder in LADON_PLUGIN_PATH";
  return "this ladon is built without libtorch, as the Python package is, so it lacks apps such as train and namm";
}

}  // namespace

Composer::Options choose_config(Composer::Options options, const CommandLine& line, const Program& program) {
  const fs::path path = line.config_path ? fs::path(*line.config_path) : program.config_path;
  options.config_name = line.config_name.value_or(program.config_name);
  options.version_base = VersionBase(line.version_base.value_or(program.version_base));
  options.config_path = path.empty() ? default_config_path(options.config_name, options.version_base) : path;
  options.config_dir = line.config_dir.value_or("");
  if (path.empty()) options.advice_on_missing_config = advise_on_missing_config(options);
  return options;
}

void refuse_files_as_overrides(const CommandLine& line) {
  for (const std::string& word : line.overrides) {
    if (!text::is_one_of('=', word) && is_file(word))
      fail({}, fmt::format("expected KEY=VALUE, found the file '{}'", word), {naming_advice(word)});
  }
}

void warn_about_config_name(Composer& composer, const CommandLine& line) {
  Repository& repository = composer.repository();
  const std::string& name = composer.options().config_name;
  // A command may well need no config, and the shipped ones are not for it.
  const bool needs_config = line.command.empty() || composer.options().config_path != share_folder() / "cfgs";
  if (const auto configs = repository.options(""); name.empty() && !configs.empty() && needs_config) {
    repository.warn(
        {.message = "no primary config is chosen", .notes = {suggest("", configs, "--config-name takes one of")}});
  } else if (text::is_one_of('/', name) && is_file(name) &&
             (text::is_one_of(name[0], "./") || repository.find(name) == nullptr)) {
    repository.warn({.message = "a config's name is no path: its folders are groups, which nest its keys",
                     .notes = {naming_advice(name)}});
  }
}

}  // namespace ladon
