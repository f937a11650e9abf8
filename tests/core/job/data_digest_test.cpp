#include "core/job/identity/data_digest.h"

#include <gtest/gtest.h>

#include "tests/support/support.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

TEST(DataDigest, OfAFolderFollowsItsNamesAndContentsAlone) {
  const test::TempDir work;
  for (const char* name : {"a/sub/x", "b/sub/x", "b/.hidden", "b/__pycache__/x.pyc", "c/sub/y"}) work.write(name, "1");
  work.write("d/sub/x", "2");
  const auto digest = [&](const char* name) { return digest_of_data(work.path() / name).value_or("none"); };
  EXPECT_EQ(digest("a"), digest("b"));
  EXPECT_NE(digest("a"), digest("c"));
  EXPECT_NE(digest("a"), digest("d"));
  EXPECT_EQ(digest("absent"), "none");
  EXPECT_FALSE(digest_of_data("/dev/null"));
}

TEST(DataDigest, OfALargeFileFollowsItsTime) {
  const test::TempDir work;
  const fs::path file = work.write("large", "");
  fs::resize_file(file, most_bytes_digested + 1);
  const std::optional<std::string> before = digest_of_data(file);
  EXPECT_EQ(digest_of_data(file), before);
  fs::last_write_time(file, fs::last_write_time(file) + std::chrono::seconds(2));
  EXPECT_NE(digest_of_data(file), before);
}

}  // namespace
}  // namespace ladon
