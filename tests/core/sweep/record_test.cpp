#include "core/sweep/record.h"

#include <cmath>

#include <gtest/gtest.h>

#include "tests/support/support.h"

namespace ladon {
namespace {

using State = JobEntry::State;

TEST(JobFile, CutAtAnyByteItGivesAnEarlierStateAndTakesNewLines) {
  const test::TempDir sweep;
  constexpr const char* name = ".ladon/jobs/7.jsonl";
  sweep.write(name, "");
  for (const State state : {State::running, State::failed})
    JobFile(sweep.path(), 7).append({.state = state, .overrides = {"a='x\ny'"}, .point = {0.1}});
  const std::string whole = sweep.read(name);

  for (std::size_t size = 0; size <= whole.size(); ++size) {
    sweep.write(name, whole.substr(0, size));
    const JobFile file(sweep.path(), 7);
    EXPECT_EQ(file.read().state, size < whole.find('\n')   ? State::unstarted
                                 : size < whole.size() - 1 ? State::running
                                                           : State::failed);
    file.append({.state = State::done, .metrics = {{"a", 1.0 / 3}, {"b", NAN}}});
    file.append({.state = State::queued});
    const JobEntry entry = file.read();
    ASSERT_EQ(entry.state, State::done);
    EXPECT_EQ(entry.metrics.at("a"), 1.0 / 3);
    EXPECT_TRUE(std::isnan(entry.metrics.at("b")));
  }
}

}  // namespace
}  // namespace ladon
