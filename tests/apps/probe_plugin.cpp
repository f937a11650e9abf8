// A plugin without libtorch, for the tests of the runner: an app that does as its config says, and a backend.

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include <ladon/ladon.h>

namespace probe {

/// Joins the ranks by the rendezvous's socket, with rank 0 in the middle.
class SocketGroup : public ladon::Group {
 public:
  struct Options {
    std::shared_ptr<ladon::Rendezvous> rendezvous;
  };

  explicit SocketGroup(const Options& options) : place_(*options.rendezvous) {
    if (place_.rank == 0) {
      peers_.resize(static_cast<std::size_t>(place_.size - 1));
      for (int count = 1; count < place_.size; ++count) {
        const int peer = accept(place_.listener, nullptr, nullptr);
        peers_.at(std::stoul(take(peer)) - 1) = peer;
      }
      return;
    }
    const sockaddr_in address{
        AF_INET, htons(static_cast<std::uint16_t>(place_.port)), {inet_addr(place_.host.c_str())}};
    peers_.push_back(socket(AF_INET, SOCK_STREAM, 0));
    if (connect(peers_[0], reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
      throw std::runtime_error("rank 0 is gone");
    give(peers_[0], std::to_string(place_.rank));
  }

  int rank() const override { return place_.rank; }
  int size() const override { return place_.size; }
  void barrier() override { gather("barrier", ""); }
  std::string broadcast(std::string bytes) override { return gather("broadcast", bytes).front(); }
  std::vector<std::string> all_gather(std::string bytes) override { return gather("all_gather", bytes); }

  const ladon::Rendezvous& place() const { return place_; }

 private:
  std::vector<std::string> gather(const char* call, const std::string& mine) const {
    place_.announce(call, ladon::Rendezvous::Call::collective);
    std::vector<std::string> all;
    if (rank() != 0) {
      give(peers_[0], mine);
      while (std::cmp_less(all.size(), size())) all.push_back(take(peers_[0]));
      return all;
    }
    all.push_back(mine);
    for (const int peer : peers_) all.push_back(take(peer));
    for (const int peer : peers_) {
      for (const std::string& bytes : all) give(peer, bytes);
    }
    return all;
  }

  static void give(int peer, const std::string& line) {
    const int on = 1;
    setsockopt(peer, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (send(peer, (line + '\n').data(), line.size() + 1, MSG_NOSIGNAL) < 0) throw std::runtime_error("a peer is gone");
  }

  std::string take(int peer) const {
    for (std::string line;;) {
      pollfd readable{peer, POLLIN};
      const int ready = poll(&readable, 1, static_cast<int>(place_.timeout.count()));
      if (ready < 0) continue;
      if (ready == 0) throw std::runtime_error("timed out");
      char letter = 0;
      if (recv(peer, &letter, 1, 0) != 1) throw std::runtime_error("a peer is gone");
      if (letter == '\n') return line;
      line += letter;
    }
  }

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
