// Pruning in sweeps whose settings have several replicates.

#include <map>
#include <random>
#include <set>
#include <thread>

#include "tests/sweeps/slurm_fixture.h"

namespace ladon::test {
namespace {

/// Logs 20 rows of the loss x + 100 * seed. With an x of 9 it logs 8, and waits for a signal or the file `go`.
const char* const seeded_curve = R"(
    echo "$1/$2" >>$MARKS/ledger
    loss=$(($1 + 100 * $2)) rows=20
    [ $1 = 9 ] && [ ! -e $MARKS/go ] && rows=8
    { echo step,loss; seq $rows | sed "s/$/,$loss/"; } >metrics.csv
    while [ $rows = 8 ]; do sleep 0.01; done
    echo "{\"loss\": $loss}" >metrics.json)";

class PrunedReplicates : public Sweeps {
 protected:
  const Words grid = {"-m", "ladon.sweep.pruner=asha", "ladon.objective=loss"};
  const Words job = script(seeded_curve, {"${x}", "${seed}"});
};

TEST_F(PrunedReplicates, ASettingIsPrunedAsAWholeAndAnUnluckySeedIsNot) {
  // The seed outweighs x, so the job 9/0 beats every job of the other seeds.
  succeed(grid + Words{"x=2,9,1", "+seed=2,0,1"} + job);
  EXPECT_EQ(ledger(), "2/2\n2/0\n2/1\n9/2\n1/2\n1/0\n1/1\n");
  EXPECT_EQ(count(work.read("sweep/results.csv"), ",pruned,9,"), 3);
  EXPECT_TRUE(has(work.read("sweep/groups.csv"), "\n1,3,101,1"));

  succeed({"--resume", "sweep", "+seed=2,0,1,3"});
  EXPECT_EQ(count(ledger(), "9/"), 1);
  EXPECT_EQ(count(work.read("sweep/results.csv"), ",pruned,9,"), 4);
}

TEST_F(PrunedReplicates, JobsThatAreChosenToRunAgainRunToTheirEnd) {
  succeed(grid + Words{"x=1,9", "+seed=0,1"} + job);
  let_go();
  EXPECT_TRUE(has(succeed({"--resume", "sweep", "--rerun", "2,3"}), "4 of 4 jobs done"));
}

TEST_F(Slurm, AJobOfTwoTasksIsPrunedAndThenItsReplicate) {
  const RunResult result = run(
      slurm + Words{"-m", "ladon.sweep.pruner=stranger.Impatient", "ladon.objective=size", "+seed=0,1",
                    "hydra.launcher.array_parallelism=1", "hydra.launcher.tasks_per_node=2", "+backend=sockets",
                    "ladon.app=probe.App", "+part={_target_:probe.Part,size:1}", "+step=2", "+actor=0", "+act=hang"});
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_TRUE(has(result.out, "#0 pruned at step 2, with size at 1"));
  EXPECT_TRUE(has(result.out, "#1 pruned with its replicate #0"));
  EXPECT_TRUE(work.has("sweep/0/rank-1.json"));
  EXPECT_FALSE(work.has("sweep/1/rank-1.json"));
}

TEST_F(PrunedReplicates, ASearchThatIsKilledTwentyTimesHasEachResultOnceAndUndoesNoDecision) {
  constexpr int kills = 20;
  constexpr int trials = 24;
  // The job continues its curve when it is resumed.
  const Words learner = script(R"(
      echo "#$3 starts" >>$MARKS/ledger
      [ -n "$LADON_RESUMED" ] && [ -s metrics.csv ] || echo step,loss >metrics.csv
      for step in $(seq $(wc -l <metrics.csv) 20); do
        echo $step,$(($1 + $2 + 20 - step)) >>metrics.csv
        sleep 0.02
      done
      echo "{\"loss\": $(($1 + $2))}" >metrics.json)",
                               {"${x}", "${seed}", "${hydra:job.num}"});
  Words args = grid + two_at_once +
               Words{"hydra/sweeper=optuna",
                     "hydra.sweeper.n_trials=" + std::to_string(trials),
                     "hydra.sweeper.sampler.seed=1",
                     "x=range(100000)",
                     "+seed=0,1,2",
                     "ladon.sweep.replicates=[seed]"} +
               learner;

  const auto record_of = [](int number) { return "sweep/.ladon/jobs/" + std::to_string(number) + ".jsonl"; };
  const auto starts_of = [&](int number) { return count(ledger(), "#" + std::to_string(number) + " starts"); };
  std::map<int, std::pair<std::string, std::size_t>>
      decided;  // Each job's row and starts when it was first seen final.
  const auto read_rows = [&] {
    const Config report(parse_json(succeed({"--report", "sweep", "--format", "json"})));
    for (const Config& row : report["jobs"].elements()) {
      const int number = row.get<int>("job");
      const auto status = row.get<std::string>("status");
      const std::pair now(to_json(row.written()), starts_of(number));
      if (status == "done" || status == "pruned" || decided.contains(number)) {
        EXPECT_EQ(decided.try_emplace(number, now).first->second, now);
      }
    }
    return report["jobs"].elements();
  };

  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  for (int kill_number = 0; kill_number < kills; ++kill_number) {
    const std::unique_ptr<Process> ladon = start(args);
    // Each kill has its own trial. Every other one comes as soon as that trial's first job has its outcome.
    const std::string record = record_of(3 * kill_number);
    const bool awaits_outcome = kill_number % 2 == 1;
    ASSERT_TRUE(eventually([&] {
      const std::string lines = work.has(record) ? work.read(record) : "";
      return has(lines, R"("state":"pruned")") ||
             has(lines, awaits_outcome ? R"("state":"done")" : R"("state":"running")");
    }));
    if (!awaits_outcome) std::this_thread::sleep_for(std::chrono::milliseconds(random() % 150));
    kill(ladon->pid(), SIGKILL);
    ASSERT_EQ(ladon->wait().status, 128 + SIGKILL);
    // The killed jobs hold the locks of their records until their last process is gone.
    for (const auto& file : std::filesystem::directory_iterator(work.path() / "sweep/.ladon/jobs")) {
      if (file.path().extension() == ".jsonl") const FileLock released(file);
    }
    read_rows();
    args = {"--resume", "sweep"};
  }
  succeed(args);

  const std::vector<Config> rows = read_rows();
  ASSERT_EQ(rows.size(), 3 * trials);
  EXPECT_EQ(decided.size(), 3 * trials);
  std::map<int, std::set<int>> points;
  std::set<int> xs_of_all;
  for (const Config& row : rows) {
    const int number = row.get<int>("job");
    const std::string record = work.read(record_of(number));
    EXPECT_EQ(count(record, R"("state":"done")") + count(record, R"("state":"pruned")"), 1) << record;
    xs_of_all.insert(row.get<int>("values.x"));
    points[number / 3].insert(row.get<int>("values.x"));
    if (row.get<std::string>("status") == "done") {
      EXPECT_EQ(row.get<double>("metrics.loss"), row.get<int>("values.x") + row.get<int>("values.seed"));
    }
  }
  for (const auto& [trial, xs] : points) EXPECT_EQ(xs.size(), 1) << trial;
  EXPECT_TRUE(has(work.read("sweep/results.csv"), ",pruned,"));
  const int lowest = *xs_of_all.begin();
  EXPECT_EQ(Config(load(work.path() / "sweep/optimization_results.yaml")).get<double>("best_value"), lowest + 1);
}

}  // namespace
}  // namespace ladon::test
