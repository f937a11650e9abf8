// The names that command lines and configs use, a line for each. Lines may come, and none may go.

#include <set>
#include <sstream>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <ladon/ladon.h>

#include "tests/support/support.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;
using Lines = std::set<std::string>;

Value ask_for(std::vector<std::string> args) {
  args.insert(args.end(), {"--format", "json"});
  return parse_json(run_ladon(args).out);
}

void add_flags(Lines& lines) {
  std::istringstream help(run_ladon({"--help"}).out);
  for (std::string word; help >> word;) {
    if (word.size() > 1 && word[0] == '-' && word.find_first_not_of('-') != word.npos)
      lines.insert("flag " + word.substr(0, word.find_first_of(",:;.")));
  }
}

void add_settings(Lines& lines, const std::string& key, const Value& value) {
  if (!value.is_map()) {
    lines.insert("setting " + key + (key == "ladon.share_dir" ? "" : " = " + to_inline_yaml(value)));
    return;
  }
  for (const auto& [name, child] : value.map()) add_settings(lines, key + "." + name.string(), child);
}

/// A default is pinned too, since stored configs and policies leave it out.
void add_arguments(Lines& lines, const std::string& owner, const Config& arguments) {
  for (const Config& argument : arguments.elements()) {
    const auto name = argument.get<std::string>("name");
    const std::optional<Config> fallback = argument.find("default");
    const bool is_scalar = fallback && !fallback->written().is_map();
    const std::string line = fmt::format("{} {}", owner, name);
    lines.insert(is_scalar ? fmt::format("{} = {}", line, to_inline_yaml(fallback->written())) : line);
    for (const std::string& alias : argument.get<std::vector<std::string>>("aliases", {}))
      lines.insert(fmt::format("{} {}", owner, alias));
    if (const std::optional<Config> members = argument.find("type.members")) add_arguments(lines, line, *members);
  }
}

void add_targets(Lines& lines) {
  for (const auto& [name, target] : Config(ask_for({"--targets"})).items()) {
    if (name == "ladon.backend.nccl") continue;  // Only a build for CUDA has it.
    lines.insert("target " + name + " is a " + target.get<std::string>("interface"));
    for (const std::string& alias : target.get<std::vector<std::string>>("aliases"))
      lines.insert(fmt::format("target {} or {}", name, alias));
    add_arguments(lines, "target " + name, target["arguments"]);
  }
}

void add_configs(Lines& lines) {
  const fs::path tree = source_dir() / "cfgs";
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(tree)) {
    if (file.is_regular_file()) lines.insert("config " + file.path().lexically_relative(tree).string());
  }
  for (const std::string app : {"generate", "minimize", "namm", "train"}) {
    for (const auto& [key, node] : Config(ask_for({"-cp", tree, "-cn", app, "--cfg", "job"})).items())
      lines.insert(fmt::format("config {}.yaml has {}", app, key));
  }
}

TEST(Surface, KeepsAllOfEachRelease) {
  if (WITH_TORCH == 0) GTEST_SKIP() << "this needs libtorch";
  Lines present;
  add_flags(present);
  add_settings(present, "ladon", *ask_for({"--cfg", "ladon"}).map().find("ladon"));
  add_targets(present);
  add_configs(present);
  std::string listing;
  for (const std::string& line : present) listing += line + '\n';
  write_file(PRESENT_SURFACE, listing);

  for (const fs::directory_entry& folder : fs::directory_iterator(source_dir() / "tests/compatibility")) {
    const std::string release = folder.path().filename();
    if (!release.starts_with("release_")) continue;
    std::istringstream pinned(read_file(folder.path() / "surface.txt"));
    int count = 0;
    for (std::string line; std::getline(pinned, line); ++count)
      EXPECT_TRUE(present.contains(line)) << "gone since " << release << ": " << line;
    EXPECT_GT(count, 500) << release;
  }
}

}  // namespace
}  // namespace ladon::test
