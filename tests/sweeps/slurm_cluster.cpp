#include "tests/sweeps/slurm_cluster.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <stdexcept>

namespace ladon::test {
namespace {

namespace fs = std::filesystem;

/// Keeps a port from other programs. A daemon can still listen on it, since both set SO_REUSEADDR.
class ReservedPort {
 public:
  ReservedPort() {
    const int on = 1;
    setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    auto* generic = reinterpret_cast<sockaddr*>(&address_);
    socklen_t length = sizeof address_;
    if (bind(socket_, generic, length) != 0 || getsockname(socket_, generic, &length) != 0)
      throw std::runtime_error("there is no free port on 127.0.0.1");
  }
  ReservedPort(const ReservedPort&) = delete;
  ReservedPort& operator=(const ReservedPort&) = delete;
  ~ReservedPort() { close(socket_); }

  std::string str() const { return std::to_string(ntohs(address_.sin_port)); }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address_{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
};

constexpr const char* fixed_settings = R"(
ClusterName=ladon
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
KillWait=10
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=8192
PartitionName=debug Nodes=localhost Default=YES State=UP PriorityTier=1
PartitionName=graceful Nodes=localhost State=UP PriorityTier=1 GraceTime=60 MaxTime=100
PartitionName=urgent Nodes=localhost State=UP PriorityTier=2
)";

}  // namespace

std::optional<std::string> SlurmCluster::lack() {
  for (const char* program : {"/usr/sbin/slurmctld", "/usr/sbin/slurmd", "/usr/sbin/munged", "/usr/bin/sbatch"}) {
    if (!fs::exists(program)) return std::string(program) + " is not installed; see scripts/packages/debian-tests.txt";
  }
  if (geteuid() != 0) return "SLURM's daemons need root";
  return std::nullopt;
}

SlurmCluster::SlurmCluster(int max_array_tasks, const std::string& more_settings) {
  const std::string top = folder_.path().string();
  // munged refuses a socket that not everyone can reach.
  fs::permissions(top, fs::perms::group_exec | fs::perms::others_exec, fs::perm_options::add);
  for (const char* name : {"state", "spool", "munge"}) fs::create_directory(folder_.path() / name);

  const ReservedPort controller;
  const ReservedPort node;
  std::string settings;
  for (const std::string& line :
       {"SlurmctldPort=" + controller.str(), "SlurmdPort=" + node.str(),
        "AuthInfo=socket=" + top + "/munge/socket,cred_expire=10", "StateSaveLocation=" + top + "/state",
        "SlurmdSpoolDir=" + top + "/spool", "SlurmctldPidFile=" + top + "/slurmctld.pid",
        "SlurmdPidFile=" + top + "/slurmd.pid", "SlurmctldLogFile=" + top + "/slurmctld.log",
        "SlurmdLogFile=" + top + "/slurmd.log",
        "SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0,max_array_tasks=" +
            std::to_string(max_array_tasks)}) {
    settings += line + '\n';
  }
  env_["SLURM_CONF"] = folder_.write("slurm.conf", settings + more_settings + fixed_settings).string();
  folder_.write("cgroup.conf", "CgroupPlugin=cgroup/v1\n");

  run({"/usr/sbin/mungekey", "--create", "--keyfile", top + "/munge/key"});
  start({"/usr/sbin/munged", "--foreground", "--key-file=" + top + "/munge/key", "--socket=" + top + "/munge/socket",
         "--pid-file=" + top + "/munge/pid", "--seed-file=" + top + "/munge/seed"});
  if (!eventually([&] { return folder_.has("munge/pid"); })) throw std::runtime_error("munged did not start");
  start({"/usr/sbin/slurmctld", "-D"});
  start({"/usr/sbin/slurmd", "-D", "-N", "localhost"});
  if (!eventually([&] { return run({"sinfo", "-h", "-p", "debug", "-o", "%t"}).out == "idle\n"; }))
    throw std::runtime_error("SLURM did not start:\n" + folder_.read("slurmctld.log") + folder_.read("slurmd.log"));
}

SlurmCluster::~SlurmCluster() {
  run({"scancel", "--user=root"});
  eventually([&] { return run({"squeue", "-h"}).out.empty(); });
}

void SlurmCluster::start(const std::vector<std::string>& argv) {
  daemons_.push_back(std::make_unique<Process>(argv, RunOptions{folder_.path(), env_}));
}

}  // namespace ladon::test
