// A plugin without libtorch, for the tests of the runner: an app that does as its config says, and a backend.

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include <ladon/ladon.h>

namespace probe {

/// Joins the ranks by the rendezvous's socket. It can only wait for them, which is all that the runner asks.
class SocketGroup : public ladon::Group {
 public:
  struct Options {
    std::shared_ptr<ladon::Rendezvous> rendezvous;
  };

  explicit SocketGroup(const Options& options) : place_(*options.rendezvous) {
    if (place_.rank == 0) {
      for (int peer = 1; peer < place_.size; ++peer) peers_.push_back(accept(place_.listener, nullptr, nullptr));
      return;
    }
    const sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(place_.port)), {htonl(INADDR_LOOPBACK)}};
    peers_.push_back(socket(AF_INET, SOCK_STREAM, 0));
    if (connect(peers_[0], reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      throw std::runtime_error("rank 0 is gone");
  }

  int rank() const override { return place_.rank; }
  int size() const override { return place_.size; }
  void barrier() override {
    for (const bool sends : {rank() != 0, rank() == 0}) {
      for (const int peer : peers_) {
        char token = 0;
        if ((sends ? send(peer, &token, 1, MSG_NOSIGNAL) : recv(peer, &token, 1, 0)) != 1)
          throw std::runtime_error("a peer is gone");
      }
    }
  }
  std::string broadcast(std::string) override { throw std::logic_error("the probe's group only waits"); }
  std::vector<std::string> all_gather(std::string) override { throw std::logic_error("the probe's group only waits"); }

  const ladon::Rendezvous& place() const { return place_; }

 private:
  ladon::Rendezvous place_;
  std::vector<int> peers_;
};

void describe(ladon::Fields& field, SocketGroup::Options& options) {
  field("rendezvous", options.rendezvous).required();
}

struct Part {
  int size = 1;
};

void describe(ladon::Fields& field, Part& part) { field("size", part.size).help("How large it is"); }

/// Leaves rank-N.json with what it saw. Then the rank `actor` does the `act`, while the others wait for it.
struct App : ladon::App {
  ladon::Metrics run(ladon::Job& job) override {
    const ladon::Config& config = job.config();
    const int size = job.instantiate<Part>("part")->size;
    const auto* group = dynamic_cast<SocketGroup*>(&job.group());
    const auto variable = [](const char* name) {
      return std::getenv(name) != nullptr ? ladon::Value(std::getenv(name)) : nullptr;
    };
    ladon::write_file(
        job.output_dir() / ("rank-" + std::to_string(job.rank()) + ".json"),
        ladon::to_json(ladon::Map{{"pid", getpid()},
                                  {"seed", job.seed()},
                                  {"deterministic", job.deterministic()},
                                  {"cwd", std::filesystem::current_path().string()},
                                  {"variable", variable("PROBE_VARIABLE")},
                                  {"prepared", variable("PROBE_PREPARED_SEED")},
                                  {"timeout_ms", group != nullptr ? group->place().timeout.count() : 0}}));
    ladon::log::info("first line\nsecond line");
    ladon::log::debug("a detail");
    job.log_metrics(config.get<int>("step"), {{"size", size}});
    job.group().barrier();

    const auto act = job.rank() == config.get<int>("actor") ? config.get<std::string>("act") : "";
    if (act == "throw") throw std::runtime_error("it was told to");
    if (act == "die") std::raise(SIGKILL);
    if (act == "checkpoint") ladon::write_folder(job.output_dir() / "checkpoints/last", [](const auto&) {});
    if (act == "hang") pause();
    return {{"size", size}, {"ranks", job.group().size()}};
  }
};

}  // namespace probe

LADON_PLUGIN(registry) {
  if (std::getenv("PROBE_TRACE") != nullptr) std::fputs("the probe was opened\n", stderr);
  registry.add<ladon::App, probe::App>("probe.App");
  registry.add<probe::Part>("probe.Part").help("A part");
  registry.add<ladon::Group, probe::SocketGroup>("ladon.backend.sockets");
  registry.on_job([](const ladon::Job& job) { setenv("PROBE_PREPARED_SEED", std::to_string(job.seed()).c_str(), 1); });
}
