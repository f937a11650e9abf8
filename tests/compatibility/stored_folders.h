#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include <ladon/ladon.h>

#include "tests/support/support.h"

namespace ladon::test {

/// A copy of a release's stored/, in which ladon runs.
class StoredFolders : public testing::Test {
 protected:
  using Words = std::vector<std::string>;

  explicit StoredFolders(const std::string& release) {
    std::filesystem::copy(source_dir() / "tests/compatibility" / release / "stored", work.path(),
                          std::filesystem::copy_options::recursive);
  }

  std::string succeed(const Words& args) const {
    const RunResult result = run_ladon(args, options);
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    return result.out;
  }
  Config report(const std::string& folder) const {
    return Config(parse_json(succeed({"--report", folder, "--format", "json"})));
  }
  double metric(const std::string& folder, const std::string& name) const {
    return Config(load(work.path() / folder / "metrics.json")).get<double>(name);
  }

  /// The content of each file but the locks, which hold nothing.
  std::map<std::filesystem::path, std::string> contents(const std::string& folder) const {
    std::map<std::filesystem::path, std::string> files;
    for (const std::filesystem::directory_entry& entry :
         std::filesystem::recursive_directory_iterator(work.path() / folder)) {
      if (entry.is_regular_file() && entry.path().extension() != ".lock") files[entry] = read_file(entry);
    }
    return files;
  }
  void edit(const std::string& file, const std::string& old, const std::string& replacement) const {
    std::string text = work.read(file);
    work.write(file, text.replace(text.find(old), old.size(), replacement));
  }
  void expect_refusal(const Words& args, const std::string& untouched) const {
    const auto before = contents(untouched);
    const RunResult result = run_ladon(args, options);
    EXPECT_NE(result.status, 0);
    EXPECT_NE(result.err.find("newer ladon"), std::string::npos) << result.err;
    EXPECT_TRUE(contents(untouched) == before);
  }

  TempDir work;
  RunOptions options{.cwd = work.path(), .env = {}};
};

}  // namespace ladon::test
