#include <csignal>

#include <gtest/gtest.h>

#include <ladon/error.h>
#include <ladon/files.h>

#include "core/job/metrics_files.h"
#include "core/job/run_folder.h"
#include "core/ranks/supervisor.h"
#include "core/text/text.h"
#include "tests/support/support.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using test::error_of;
using test::TempDir;

std::ptrdiff_t entries_in(const fs::path& folder) { return std::distance(fs::directory_iterator(folder), {}); }

TEST(Files, AWriteReplacesTheFileAndLeavesNothingElse) {
  const TempDir folder;
  write_file(folder.write("f", "old"), "new");
  EXPECT_EQ(read_file(folder.path() / "f"), "new");
  EXPECT_EQ(entries_in(folder.path()), 1);
  EXPECT_EQ(error_of([&] { write_file(folder.path() / "absent/f", ""); }),
            "cannot open '" + (folder.path() / "absent/f").string() + "': No such file or directory");
}

TEST(Files, AFolderStaysWholeWhenItsWriterThrowsOrDies) {
  const TempDir folder;
  const fs::path last = folder.path() / "last";
  write_folder(last, [](const fs::path& staged) { write_file(staged / "a", "first"); });
  const auto write_then = [&](const std::function<void()>& mishap) {
    write_folder(last, [&](const fs::path& staged) {
      write_file(staged / "b", "second");
      mishap();
    });
  };
  EXPECT_THROW(write_then([] { throw Error("the disk is full"); }), Error);
  RankTopology alone = RankTopology::local(1);
  const auto die = [&](const RankSlot&, const Rendezvous&) { write_then([] { std::raise(SIGKILL); }); };
  EXPECT_THROW(Supervisor(alone).lead({}, std::chrono::minutes(1), die), RankFailure);
  EXPECT_EQ(folder.read("last/a"), "first");
  EXPECT_EQ(entries_in(last), 1);

  write_then([] {});
  EXPECT_EQ(folder.read("last/b"), "second");
  EXPECT_EQ(entries_in(last) + entries_in(folder.path()), 2);
}

TEST(Files, AFolderThatWasCaughtBetweenTwoRenamesIsRecovered) {
  const TempDir folder;
  EXPECT_FALSE(recover_folder(folder.path() / "last"));
  folder.write(".last.old/a", "first");
  EXPECT_TRUE(recover_folder(folder.path() / "last"));
  EXPECT_EQ(folder.read("last/a"), "first");
}

TEST(Files, ALockHasOneHolder) {
  const TempDir folder;
  std::optional<FileLock> held = FileLock(folder.path() / "lock");
  EXPECT_FALSE(FileLock::try_lock(folder.path() / "lock"));
  held.reset();
  EXPECT_TRUE(FileLock::try_lock(folder.path() / "lock"));
}

TEST(MetricsTable, GrowsAColumnForANewMetricAndKeepsNamesText) {
  const TempDir folder;
  MetricsTable table(folder.path() / "m.csv");
  table.add(0, {{"loss", 1.5}});
  table.add(1, {{"=SUM(A1)", 2}, {"a,\"b\"", 3}});
  table.add(2, {{"loss", 0.25}});
  EXPECT_EQ(folder.read("m.csv"), "step,loss,'=SUM(A1),\"a,\"\"b\"\"\"\n0,1.5,,\n1,,2,3\n2,0.25,,\n");
}

TEST(MetricsTable, CallsInARowForOneStepFillOneRow) {
  const TempDir folder;
  MetricsTable table(folder.path() / "m.csv");
  for (const int step : {0, 1}) {
    table.add(step, {{"loss", 1.25}});
    table.add(step, {{"loss", 2}, {"score", 3}});
    table.add(step, {{"score", 4}});
  }
  EXPECT_EQ(folder.read("m.csv"), "step,loss,score\n0,2,4\n1,2,4\n");
}

TEST(MetricsTable, AResumedRunRepeatsNoRowWhereverTheLastOneWasCut) {
  const std::string whole = "step,\"a,b\"\n0,10\n1,11\n2,12\n3,13\n";
  for (std::size_t length = whole.find("2,12"); length <= whole.size(); ++length) {
    const TempDir folder;
    MetricsTable(folder.write("m.csv", whole.substr(0, length))).add(2, {{"a,b", 22}});
    EXPECT_EQ(folder.read("m.csv"), "step,\"a,b\"\n0,10\n1,11\n2,22\n") << length;
  }
}

TEST(RunFolder, ANameFromTheClockGetsASuffixWhenItIsTaken) {
  const TempDir folder;
  const RunFolder first(folder.path() / "12-00-00/", RunFolder::Naming::by_clock);
  const RunFolder second(folder.path() / "12-00-00/", RunFolder::Naming::by_clock);
  EXPECT_EQ(first.path().filename(), "12-00-00");
  EXPECT_EQ(second.path().filename(), "12-00-00_1");
}

TEST(RunFolder, InAFolderOfTheUsersOnlyLadonsOwnFilesAreMovedAside) {
  const TempDir folder;
  for (const char* name : {"notes.txt", "metrics.csv", "checkpoints/mine"}) folder.write(name, name);
  EXPECT_EQ(RunFolder(folder.path(), RunFolder::Naming::chosen).clear({"metrics.csv"}), folder.path() / "previous/1");
  EXPECT_EQ(folder.read("previous/1/metrics.csv"), "metrics.csv");
  EXPECT_TRUE(folder.has("notes.txt") && folder.has("checkpoints/mine"));
}

TEST(RunFolder, ARecordOfANewerFormatIsRefused) {
  const TempDir folder;
  const fs::path file = folder.write(".ladon/job.yaml", "format: 2\n");
  EXPECT_EQ(
      error_of([&] { JobRecord::read(folder.path()); }),
      file.string() +
          ":1: format: a newer ladon wrote this run folder; this one reads format 1\n  1 | format: 2\n    |         ^");
}

TEST(Link, CarriesAnyBytesAndClosesOnWhatIsNoMessage) {
  const auto listener = network::Listener::on_free_port(network::loopback);
  const network::Link near = std::move(network::Link::dial(network::loopback, listener.port()).at(0));
  std::optional<network::Link> far;
  ASSERT_TRUE(test::eventually([&] { return (far = listener.accept()).has_value(); }));

  const network::Message message{"3:", "", std::string("\0\n\xFF", 3), std::string(50'000, '7')};
  near.send(message);
  EXPECT_TRUE(test::eventually([&] { return far->receive() == message; }));
  ASSERT_EQ(write(near.descriptor(), "GET /", 5), 5);
  EXPECT_TRUE(test::eventually([&] { return !far->receive() && !far->is_open(); }));
}

TEST(RankExits, TheCauseIsFoundWhicheverExitComesFirst) {
  using namespace std::chrono_literals;
  using Kind = RankExit::Kind;
  const auto cause = [](const std::vector<RankExit>& exits) { return error_of([&] { throw_cause(exits, 10s); }); };
  const RankExit echo{0, Kind::threw, 0, "Connection closed by peer", "barrier", true, 5, 1s};
  EXPECT_EQ(cause({echo, {1, Kind::crashed, 0, "killed"}}), "killed");
  EXPECT_EQ(cause({echo, {1, Kind::cut_short, SIGTERM}}), "stopped by signal 15 (Terminated)");
  EXPECT_EQ(cause({echo,
                   {1, Kind::halted, 0, "", "barrier", true, 5, 10s},
                   {2, Kind::halted, 0, "", "broadcast", true, 4, 11s}}),
            "timed out: rank 0 waited 10 s for rank 2 in barrier (collective 5)\n"
            "  rank 2 had last begun broadcast (collective 4)\n"
            "  ladon.rank_timeout_s sets how long a rank waits");
  EXPECT_EQ(cause({{1, Kind::threw, 0, "Timed out", "recv from rank 0", false, 2, 10s},
                   {0, Kind::halted, 0, "", "barrier", true, 2, 11s}}),
            "timed out: rank 1 waited 10 s in recv from rank 0\n"
            "  rank 0 had last begun barrier (collective 2)\n"
            "  its error: Timed out\n"
            "  ladon.rank_timeout_s sets how long a rank waits");
  // An app's own time-out is not the group's.
  EXPECT_EQ(cause({{0, Kind::threw, 0, "the download timed out", "barrier", true, 1, 1min},
                   {1, Kind::halted, 0, "", "barrier", true, 2, 1s}}),
            "the download timed out");
  EXPECT_EQ(cause({{0, Kind::finished}, {1, Kind::finished}}), "no error");
}

TEST(ShellQuote, KeepsAnyTextOneWord) {
  for (const std::string word : {"plain=1", "", "a b", "it's", "$(echo x) `y` $HOME", "line\nbreak", "*", "~", "\\"}) {
    EXPECT_EQ(test::run_program({"sh", "-c", "printf '[%s]' " + text::shell_quote(word)}).out, "[" + word + "]");
  }
}

}  // namespace
}  // namespace ladon
