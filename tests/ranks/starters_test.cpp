// Ranks that another program has started. Whatever could listen beyond loopback, or tries ports that the system did not
// hand out, runs in network namespaces of its own.

#include <unistd.h>

#include <csignal>
#include <deque>

#include "core/ranks/network.h"
#include "tests/ranks/counting.h"
#include "tests/sweeps/slurm_cluster.h"

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

/// A network of its own, with only a loopback interface.
class Host {
 public:
  Host() : is_there_(run_program({"ip", "netns", "add", name_}).status == 0) { ip({"link", "set", "lo", "up"}); }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() { run_program({"ip", "netns", "del", name_}); }

  bool is_there() const { return is_there_; }
  Words inside(const Words& command) const { return Words{"ip", "netns", "exec", name_} + command; }

  /// A cable, with this host at 10.77.0.1 and the other at 10.77.0.2.
  void connect(const Host& other) const {
    ip({"link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns", other.name_});
    for (const auto& [host, address] : {std::pair(this, "10.77.0.1/24"), std::pair(&other, "10.77.0.2/24")}) {
      host->ip({"addr", "add", address, "dev", "cable"});
      host->ip({"link", "set", "cable", "up"});
    }
  }

 private:
  void ip(const Words& args) const { run_program(Words{"ip", "-n", name_} + args); }

  static inline int count_ = 0;
  std::string name_ = "ladon-" + std::to_string(getpid()) + "-" + std::to_string(count_++);
  bool is_there_;
};

class RankStarters : public Counting {
 protected:
  static constexpr const char* no_namespace = "network namespaces take root and iproute2";

  /// One rank, as a script of the user's would start it.
  Process& start(int rank, int size, const Words& command, Variables variables = {}) {
    variables.insert({{"RANK", std::to_string(rank)}, {"WORLD_SIZE", std::to_string(size)}});
    return processes.emplace_back(command, options(variables));
  }
  /// On this machine's loopback, through a file.
  Process& start_here(int rank, int size, const Words& args) {
    return start(rank, size, ladon(args + Words{"ladon.rendezvous=meet"}),
                 {{"LOCAL_WORLD_SIZE", std::to_string(size)}});
  }

  std::vector<RunResult> wait_for_all() {
    std::vector<RunResult> results;
    for (Process& process : processes) results.push_back(process.wait());
    processes.clear();
    return results;
  }

  void expect_success(int ranks, const std::string& starter) {
    for (const RunResult& result : wait_for_all()) EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_TRUE(has(work.read("out/metrics.json"), "\"ranks\": " + std::to_string(ranks)));
    EXPECT_EQ(work.read("out/metrics.csv"), table(12));
    const std::string log = work.read("out/ladon.log");
    EXPECT_TRUE(has(log, std::to_string(ranks) + " ranks, started by " + starter));
    EXPECT_TRUE(has(log, "[rank " + std::to_string(ranks - 1) + "][INFO] - Joined a group"));
    for (const fs::directory_entry& entry : fs::directory_iterator(work.path()))
      EXPECT_FALSE(has(entry.path().filename(), "rendezvous"));
  }

  std::deque<Process> processes;
};

TEST_F(RankStarters, AllRanksGetRank0sConfigAndFolderAndOnlyItRunsCallbacks) {
  const Words witness = {"+hydra.callbacks.witness._target_=counter.Witness"};
  start_here(2, 3, witness + Words{"note=third", "hydra.run.dir=elsewhere"});
  start_here(1, 3, witness);
  start_here(0, 3, witness + Words{"note=first"});
  expect_success(3, "RANK and WORLD_SIZE");
  EXPECT_EQ(seen_by(2).get<std::string>("note"), "first");
  EXPECT_FALSE(work.has("elsewhere") || work.has("meet"));
  EXPECT_EQ(work.read("events.txt"), "run\njob\n");

  EXPECT_TRUE(run_program({"out/cmd.sh"}, options()).out.ends_with("ranks: 3\nsteps: 12\n"));
}

TEST_F(RankStarters, AStaleFileConfusesNobody) {
  Process& killed = start_here(0, 2, {});
  ASSERT_TRUE(await_file("meet"));
  kill(killed.pid(), SIGKILL);
  wait_for_all();

  // Another program now has the file's port. It hears nothing.
  const std::string stale = work.read("meet");
  const auto squatter = network::Listener::open("127.0.0.1", std::stoi(stale.substr(stale.find("\"port\":") + 7)));
  start_here(1, 2, {});
  std::optional<network::Link> caller;
  ASSERT_TRUE(!squatter || eventually([&] { return (caller = squatter->accept()).has_value(); }));
  start_here(0, 2, {});
  expect_success(2, "RANK and WORLD_SIZE");
  EXPECT_TRUE(!caller || !caller->receive());
}

TEST_F(RankStarters, AFileOfTheUsersIsNotTakenForAStaleOne) {
  work.write("meet", "my notes");
  EXPECT_TRUE(has(start_here(0, 2, {}).wait().err, "/meet' is a file that ladon did not write"));
  EXPECT_EQ(work.read("meet"), "my notes");
}

TEST_F(RankStarters, ARankThatNeverComesIsNamed) {
  start_here(0, 4, {"ladon.rank_timeout_s=0.3"});
  EXPECT_TRUE(has(wait_for_all()[0].err, "error: timed out after 0.3 s waiting for ranks 1, 2, 3 to join through '"));
  start_here(3, 4, {"ladon.rank_timeout_s=0.3"});
  EXPECT_TRUE(has(wait_for_all()[0].err, "error: timed out after 0.3 s waiting for rank 0 to write its address to '"));
}

TEST_F(RankStarters, ProcessesThatDisagreeAboutTheRanksAreTold) {
  start_here(0, 2, {});
  EXPECT_TRUE(has(start_here(1, 3, {}).wait().err, "error: rank 1 counts 3 ranks, and rank 0 counts 2\n"));
  EXPECT_EQ(start_here(2, 2, {}).wait().err,
            "error: the environment variable RANK: expected a number from 0 to 1, found '2'\n");
}

TEST_F(RankStarters, AllProcessesEndWithTheStatusAndTheCause) {
  for (int rank = 0; rank < 3; ++rank) start_here(rank, 3, {"mishap.rank=1"});
  std::vector<RunResult> results = wait_for_all();
  EXPECT_EQ(results[0].err, "error: rank 1 failed: it was told to\n  and did\n");
  EXPECT_EQ(results[2].err, "error: rank 1 failed: it was told to\n");
  for (const RunResult& result : results) EXPECT_EQ(result.status, 1);

  start_here(0, 2, {"steps=many"});
  start_here(1, 2, {});
  for (const RunResult& result : wait_for_all()) {
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(has(result.err, "steps: expected an integer"));
  }
}

TEST_F(RankStarters, AKilledProcessEndsTheOthers) {
  for (const int victim : {0, 2}) {
    fs::remove_all(work.path() / "out");
    for (int rank = 0; rank < 3; ++rank) start_here(rank, 3, endless + Words{"ladon.max_restarts=1"});
    ASSERT_TRUE(await_ranks(3));
    kill(processes[static_cast<std::size_t>(victim)].pid(), SIGKILL);
    EXPECT_EQ(wait_for_all()[1].err, "error: rank " + std::to_string(victim) +
                                         " failed: its process is gone, or its machine cannot be reached\n");
    EXPECT_TRUE(has(work.read("out/ladon.log"), "[rank " + std::to_string(victim) + "][ERROR] - its process is gone"));
    for (int rank = 0; rank < 3; ++rank) EXPECT_TRUE(eventually([&] { return !is_running(pid_of(rank)); }));
  }
}

TEST_F(RankStarters, ASignalToOneProcessStopsAll) {
  for (int rank = 0; rank < 3; ++rank) start_here(rank, 3, endless);
  ASSERT_TRUE(await_ranks(3));
  kill(processes[1].pid(), SIGTERM);
  for (const RunResult& result : wait_for_all()) EXPECT_EQ(result.status, 128 + SIGTERM);
  expect_orderly_stop(3);
}

TEST_F(RankStarters, TheVariablesOfABatchScriptOrOfASingleSlurmTaskAreNoRanks) {
  const Variables batch = {{"SLURM_JOB_ID", "7"}, {"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "4"}};
  Variables step = batch;
  step.insert({{"SLURM_STEP_ID", "0"}, {"SLURM_STEP_NUM_TASKS", "1"}});
  for (const Variables& variables : {batch, step})
    EXPECT_TRUE(run_program(ladon({"ladon.nprocs=2"}), options(variables)).out.ends_with("ranks: 2\nsteps: 12\n"));
}

TEST_F(RankStarters, TheJobsOfASweepDoNotTakeItsVariablesForTheirOwn) {
  const RunResult inside = start(0, 1, ladon({"-m", "steps=1,2", "ladon.nprocs=2"})).wait();
  EXPECT_EQ(inside.status, 0) << inside.err;
  EXPECT_TRUE(has(work.read("sweep/1/metrics.json"), "\"ranks\": 2"));
}

TEST_F(RankStarters, ABusyMasterPortIsPassedOver) {
  const Host host;
  if (!host.is_there()) GTEST_SKIP() << no_namespace;
  // The leaders of two other jobs hold the first two ports. One of them is suspended, and so says nothing.
  const auto at_port = [](const char* port) { return Variables{{"MASTER_ADDR", "localhost"}, {"MASTER_PORT", port}}; };
  const auto is_listening = [&](const char* port) {
    return eventually(
        [&] { return has(run_program(host.inside({"ss", "-ltn"})).out, std::string("127.0.0.1:") + port); });
  };
  Variables other = at_port("29500");
  other.insert({{"RANK", "0"}, {"WORLD_SIZE", "2"}, {"TORCHELASTIC_RUN_ID", "another"}});
  const Process silent(host.inside(ladon()), options(other));
  ASSERT_TRUE(is_listening("29500"));
  kill(silent.pid(), SIGSTOP);
  const Process talking(host.inside(ladon()), options(other));
  ASSERT_TRUE(is_listening("29501"));

  for (int rank = 0; rank < 2; ++rank) start(rank, 2, host.inside(ladon()), at_port("29500"));
  expect_success(2, "RANK and WORLD_SIZE");
}

TEST_F(RankStarters, TwoHostsMeetByAddressOrByFileAndRestartTogether) {
  const Host first;
  const Host second;
  if (!first.is_there()) GTEST_SKIP() << no_namespace;
  first.connect(second);
  for (const Variables& variables : {Variables{{"MASTER_ADDR", "10.77.0.1"}}, Variables()}) {
    fs::remove_all(work.path() / "out");
    const Words command = ladon({real_backend, "device=[cpu,cpu]", "ladon.max_restarts=1", "mishap.kind=die",
                                 variables.empty() ? "mishap.rank=2" : "mishap.rank=-1"});
    for (int rank = 0; rank < 3; ++rank) start(rank, 3, (rank < 2 ? first : second).inside(command), variables);
    expect_success(3, "RANK and WORLD_SIZE");
    EXPECT_TRUE(has(work.read("out/ladon.log"), " (10.77.0.1): rank 0 on cpu, rank 1 on cpu\n"));
    EXPECT_TRUE(has(work.read("out/ladon.log"), " (10.77.0.2): rank 2 on cpu\n"));
  }
  EXPECT_EQ(seen_by(2).get<int>("step"), 5);
}

TEST_F(RankStarters, TheUserMayChooseTheNetworkButNotOneThatIsMissing) {
  const Host first;
  const Host second;
  if (!first.is_there()) GTEST_SKIP() << no_namespace;
  first.connect(second);
  start(0, 2, first.inside(ladon({real_backend})), {{"GLOO_SOCKET_IFNAME", "wire"}});
  EXPECT_TRUE(has(wait_for_all()[0].err, "error: GLOO_SOCKET_IFNAME: this machine has no interface 'wire'\n"));

  for (int rank = 0; rank < 2; ++rank)
    start(rank, 2, (rank == 0 ? first : second).inside(ladon({real_backend})), {{"GLOO_SOCKET_IFNAME", "cable"}});
  expect_success(2, "RANK and WORLD_SIZE");
}

TEST_F(RankStarters, ARunFolderThatIsNotSharedIsAnError) {
  if (run_program({"unshare", "--mount", "true"}).status != 0) GTEST_SKIP() << "mount namespaces take root";
  fs::create_directory(work.path() / "out");
  const Words args = {"ladon.rank_timeout_s=3", "ladon.rendezvous=meet"};
  const Words hide_out = {"unshare", "--mount", "sh", "-c", R"(mount -t tmpfs none out && exec "$@")", "sh"};
  start(0, 2, ladon(args), {{"LOCAL_WORLD_SIZE", "2"}});
  start(1, 2, hide_out + ladon(args), {{"LOCAL_WORLD_SIZE", "2"}});
  EXPECT_TRUE(has(wait_for_all()[0].err, "/out' is not shared with "));
}

TEST_F(RankStarters, Torchrun) {
  const Host host;
  if (!host.is_there()) GTEST_SKIP() << no_namespace;
  if (!reference_python()) GTEST_SKIP() << "run scripts/test --reference";
  // ladon has no restarts of its own here, so torchrun starts both processes again.
  const Words torchrun = {reference_python()->parent_path() / "torchrun",
                          "--no-python",
                          "--standalone",
                          "--local-addr=127.0.0.1",
                          "--nproc-per-node=2",
                          "--max-restarts=1"};
  processes.emplace_back(host.inside(torchrun + ladon({real_backend, "mishap.rank=1"})), options());
  expect_success(2, "torchrun");
  EXPECT_TRUE(has(work.read("out/ladon.log"), "[rank 1][ERROR] - it was told to"));
  EXPECT_EQ(seen_by(1).get<int>("step"), 5);
}

TEST_F(RankStarters, Mpirun) {
  const Host host;
  if (!host.is_there()) GTEST_SKIP() << no_namespace;
  if (run_program({"mpirun", "--version"}).status != 0) GTEST_SKIP() << "Open MPI is not installed";
  const Words mpirun = {"mpirun",
                        "--allow-run-as-root",
                        "--oversubscribe",
                        "--bind-to",
                        "none",
                        "--mca",
                        "oob_tcp_if_include",
                        "lo",
                        "--mca",
                        "btl",
                        "self",
                        "-np",
                        "2"};
  const std::string backend = real_backend == "backend=gloo" ? "backend=mpi" : real_backend;
  processes.emplace_back(host.inside(mpirun + ladon({backend})), options());
  expect_success(2, "mpirun");

  fs::remove_all(work.path() / "out");
  Process job(host.inside(mpirun + ladon(endless)), options());
  ASSERT_TRUE(await_ranks(2));
  kill(job.pid(), SIGUSR1);
  EXPECT_EQ(job.wait().status, 128 + SIGUSR1);
  expect_orderly_stop(2);
}

TEST_F(RankStarters, TheBackendMpiNeedsMpirun) {
  if (real_backend != "backend=gloo") GTEST_SKIP() << "this build has no libtorch";
  EXPECT_TRUE(has(run({"backend=mpi", "ladon.nprocs=2"}).err, "backend: 'mpi' takes its ranks from mpirun"));
}

TEST_F(RankStarters, Srun) {
  if (const auto lack = SlurmCluster::lack()) GTEST_SKIP() << *lack;
  const SlurmCluster cluster;
  processes.emplace_back(Words{"srun", "-n2"} + ladon({real_backend}), options(cluster.env()));
  expect_success(2, "srun");
  EXPECT_TRUE(has(work.read("out/ladon.log"), "- SLURM_STEP_NUM_TASKS=2\n"));

  fs::remove_all(work.path() / "out");
  Process job(Words{"srun", "-n3"} + ladon(endless), options(cluster.env()));
  ASSERT_TRUE(await_ranks(3));
  cluster.run({"scancel", "--signal=USR1", "--user=root"});
  EXPECT_EQ(job.wait().status, 128 + SIGUSR1);
  expect_orderly_stop(3);
}

}  // namespace
}  // namespace ladon::test
