#include <algorithm>
#include <memory>

#include "apps/python/binding/functions.h"
#include "core/compose/composer.h"
#include "core/process/this_process.h"

namespace ladon::binding {
namespace {

/// A composer that notices when a config needs one of Python's stored configs, resolvers or packages. It has a stand-in
/// for each, and gives no result once it has met one.
class WatchfulComposer {
 public:
  explicit WatchfulComposer(const Map& setup) : composer_(options(setup)) {}

  /// Null if only Python can compose it.
  Value compose(const std::vector<std::string>& overrides) {
    try {
      const Composition composition = composer_.compose(parse_overrides(overrides));
      if (needs_python()) return nullptr;
      const std::vector<std::string> warnings = composer_.repository().take_warnings();
      return Map{{"config", composition.job().written()}, {"warnings", List(warnings.begin(), warnings.end())}};
    } catch (const ConfigError& error) {
      if (needs_python() || error.diagnostic().origin.source == stored_source_) return nullptr;
      throw;
    }
  }

  bool is_out_of_date() { return composer_.repository().is_out_of_date(); }

 private:
  Composer::Options options(const Map& setup) {
    Extensions extensions;
    for (const std::string& name : strings_of(setup, "resolvers")) {
      extensions.resolvers[name] = [this](const List&) {
        has_called_resolver_ = true;
        return Value();
      };
    }
    // Its defaults list is malformed, so any use of it is an error with this origin.
    Value unreadable = Map{{"defaults", 0}};
    set_origins(unreadable, {stored_source_});
    for (const std::string& path : strings_of(setup, "stored")) extensions.store.add(path, unreadable);

    const std::vector<std::string> plugin_folders = strings_of(setup, "plugin_folders");
    return {.config_path = setup.find("folder")->string(),
            .config_name = setup.find("name")->string(),
            .extensions = std::move(extensions),
            .plugin_configs = {plugin_folders.begin(), plugin_folders.end()},
            .version_base = VersionBase(setup.find("version_base")->string())};
  }

  bool needs_python() {
    return has_called_resolver_ || std::ranges::any_of(composer_.repository().search_path(), [](const auto& entry) {
             return entry.kind == SearchEntry::Kind::folder && entry.url.starts_with("pkg://");
           });
  }

  SourcePtr stored_source_ = std::make_shared<Source>(Source{.name = "<ConfigStore>"});
  bool has_called_resolver_ = false;
  Composer composer_;
};

}  // namespace

Value compose_config(const Map& arguments) {
  // The composer of the last call is kept for as long as nothing that it may have read has changed.
  static std::unique_ptr<WatchfulComposer> last;
  static Value last_setup;

  const std::vector<std::string> environment = this_process::environment();
  Map setup = arguments;
  setup.erase("overrides");
  setup.set("environment", List(environment.begin(), environment.end()));
  setup.set("working_folder", std::filesystem::current_path().string());

  std::unique_ptr<WatchfulComposer> composer = std::move(last);
  if (!composer || Value(setup) != last_setup || composer->is_out_of_date())
    composer = std::make_unique<WatchfulComposer>(setup);
  Value result = composer->compose(strings_of(arguments, "overrides"));
  if (!result.is_null()) {
    last = std::move(composer);
    last_setup = std::move(setup);
  }
  return result;
}

}  // namespace ladon::binding
