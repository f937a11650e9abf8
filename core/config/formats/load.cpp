#include <algorithm>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/config/formats/source.h"
#include "core/config/tree/limits.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// Inheritance between JSON files, after FTPipe: the files that `base_config_path` names are loaded first, in order,
/// and then each top-level key of the file itself replaces the earlier value whole.
class Inheritance {
 public:
  Value load(const SourcePtr& source) && {
    Value own = read_json(source);
    if (!own.is_map() || !own.map().contains(bases_key)) return own;
    apply(own, source->name);
    own.edit_map() = std::move(result_);
    return own;
  }

 private:
  static constexpr const char* bases_key = "base_config_path";

  void apply(const Value& content, const fs::path& file) {
    std::error_code ignored;
    chain_.push_back({fs::weakly_canonical(file, ignored), file.string()});
    for (const Value& base : bases(content.map())) {
      if (!base.is_string()) fail_at_key(base.origin(), bases_key, "expected a path, found " + found(base));
      apply_base(is_relative(content.map()) ? file.parent_path() / base.string() : fs::path(base.string()),
                 base.origin());
    }
    for (const auto& [key, value] : content.map()) result_.set(key, value);
    chain_.pop_back();
  }

  void apply_base(const fs::path& file, const Origin& origin) {
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored))
      fail_at_key(origin, bases_key, fmt::format("there is no file '{}'", file.string()));
    const auto again = std::ranges::find(chain_, fs::weakly_canonical(file, ignored), &Link::identity);
    if (again != chain_.end()) {
      std::string cycle;
      for (auto link = again; link != chain_.end(); ++link) cycle += link->name + " -> ";
      fail_at_key(origin, bases_key, "these files inherit from each other: " + cycle + again->name);
    }
    const limits::Level level(depth_, limits::include_depth, "base configs", origin);
    if (++loaded_ > limits::included_configs) {
      fail(origin,
           fmt::format("more than {} base configs are loaded, which is ladon's limit", limits::included_configs));
    }
    const Value content = read_json(read_source(file));
    if (content.is_null()) return;
    if (!content.is_map()) fail(content.origin(), "expected a map in a base config, found " + found(content));
    budget_.charge(content, 0, origin);
    apply(content, file);
  }

  static List bases(const Map& content) {
    const Value* named = content.find(bases_key);
    if (named == nullptr || named->is_null()) return {};
    return named->is_list() ? named->list() : List{*named};
  }

  static bool is_relative(const Map& content) {
    constexpr const char* key = "base_config_path_is_relative";
    const Value* flag = content.find(key);
    if (flag != nullptr && !flag->is_bool())
      fail_at_key(flag->origin(), key, "expected true or false, found " + found(*flag));
    return flag == nullptr || flag->boolean();
  }

  struct Link {
    fs::path identity;
    std::string name;
  };

  Map result_;
  std::vector<Link> chain_;
  int depth_ = 0;
  int loaded_ = 0;
  limits::Budget budget_{"base configs"};
};

}  // namespace

Value read_config(const SourcePtr& source) {
  const std::string extension = text::lower(fs::path(source->name).extension().string());
  if (extension == ".yaml" || extension == ".yml") return read_yaml(source);
  if (extension == ".json") return Inheritance().load(source);
  if (extension == ".ini") return read_ini(source);
  if (extension == ".xml") return read_xml(source);
  fail({source}, "cannot tell the file's format from its name", {"it must end in .yaml, .yml, .json, .ini or .xml"});
}

Value load(const fs::path& file) { return read_config(read_source(file)); }
Value parse_yaml(std::string text, std::string name) {
  return read_yaml(decode_source(std::move(text), std::move(name)));
}
Value parse_json(std::string text, std::string name) {
  return read_json(decode_source(std::move(text), std::move(name)));
}

}  // namespace ladon
