// The leader listens and the others call. It speaks first, and a caller answers only the greeting of its own job, so
// whatever else is found behind a busy port or a stale file is sent nothing.
//
//   leader: greeting VERSION DIGEST-OF-KEY
//   caller: hello KEY RANK SIZE LOCAL-RANK HOST-NAME CORES
//   leader: seat LOCAL-RANK CORE-SHARERS ADDRESS LEADER-ADDRESS, once all have come; or refusal WHY

#include "core/ranks/meeting.h"

#include <sys/resource.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <random>
#include <thread>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ladon/codec.h>
#include <ladon/files.h>
#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/process/this_process.h"
#include "core/ranks/ending.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using network::Link;
using network::Listener;
using network::Message;

constexpr int version = 1;  // Of the messages and of the file.
/// The leader takes the first free one of so many ports from MASTER_PORT on.
constexpr int ports_to_try = 8;

std::string digest(const std::string& content) { return fmt::format("{:016x}", text::stable_hash(content)); }
Message greeting(const std::string& key) { return {"greeting", std::to_string(version), digest(key)}; }

/// How to reach the leader.
struct Invitation {
  std::string key;
  std::vector<std::string> hosts;
  std::vector<int> ports;
};

Invitation invitation_from_environment(const Launch& launch) {
  Invitation invitation{fmt::format("{}:{}", launch.job_id, launch.master_port)};
  invitation.hosts = {launch.is_on_one_machine ? network::loopback : launch.master_address};
  for (int port = launch.master_port; port < std::min(launch.master_port + ports_to_try, 65536); ++port)
    invitation.ports.push_back(port);
  return invitation;
}

/// Throws Error for a file that is not there or not this job's.
Invitation read_invitation(const fs::path& file, const Launch& launch) {
  const Config fields(parse_json(read_file(file), file.string()));
  if (fields.get<int>("format") != version) throw Error("another version of ladon wrote the file");
  if (fields.get<std::string>("job") != digest(launch.job_id)) throw Error("the file is another job's");
  return {fields.get<std::string>("key"), fields.get<std::vector<std::string>>("hosts"), {fields.get<int>("port")}};
}

/// The leader's file, for as long as it waits.
class PostedInvitation {
 public:
  PostedInvitation(fs::path file, const Invitation& invitation, const Launch& launch) : file_(std::move(file)) {
    std::error_code ignored;
    if (fs::is_regular_file(file_, ignored) && fs::file_size(file_) > 0 &&
        read_file(file_).find("\"ladon rendezvous\"") == std::string::npos) {
      fail({}, fmt::format("ladon.rendezvous: '{}' is a file that ladon did not write", file_.string()),
           {"name a new file, or a folder"});
    }
    try {
      fs::create_directories(file_.parent_path());
      write_file(file_, to_json(Map{{"kind", "ladon rendezvous"},
                                    {"format", version},
                                    {"job", digest(launch.job_id)},
                                    {"key", invitation.key},
                                    {"hosts", List(invitation.hosts.begin(), invitation.hosts.end())},
                                    {"port", invitation.ports.front()}}));
    } catch (const std::exception& error) {
      throw Error({.message = fmt::format("cannot tell the other ranks where rank 0 is: {}", error.what()),
                   .notes = {"set ladon.rendezvous to a folder that all ranks share, or set MASTER_ADDR"}});
    }
  }
  PostedInvitation(const PostedInvitation&) = delete;
  PostedInvitation& operator=(const PostedInvitation&) = delete;
  ~PostedInvitation() { unlink(file_.c_str()); }

 private:
  fs::path file_;
};

/// Ends a wait with an error, and before that says once what is being waited for.
class Patience {
 public:
  explicit Patience(std::chrono::milliseconds timeout) : timeout_(timeout) {}

  void check(const std::function<Diagnostic()>& awaited) {
    const auto waited = Clock::now() - start_;
    if (waited > timeout_) {
      Diagnostic what = awaited();
      what.message = fmt::format("timed out after {} waiting for {}", in_seconds(timeout_), what.message);
      what.notes.emplace_back("ladon.rank_timeout_s sets how long a rank waits");
      throw Error(std::move(what));
    }
    if (waited > 15s && !std::exchange(has_spoken_, true)) std::cerr << "Waiting for " + awaited().str() + '\n';
  }

 private:
  std::chrono::milliseconds timeout_;
  Clock::time_point start_ = Clock::now();
  bool has_spoken_ = false;
};

/// The leader's side.
class Reception {
 public:
  Reception(const Launch& launch, std::string key) : launch_(launch), key_(std::move(key)) {
    guests_[0] = {{}, launch.local_rank.value_or(-1), network::host_name(), this_process::core_mask()};
    // The usual soft limit is too low for a link to each of a thousand ranks.
    if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0 && std::cmp_less(files.rlim_cur, 4 * launch.size)) {
      files.rlim_cur = files.rlim_max;
      setrlimit(RLIMIT_NOFILE, &files);
    }
  }

  Crew receive_all(const Listener& listener, const std::string& place, Patience patience) && {
    while (std::cmp_less(guests_.size(), launch_.size)) {
      patience.check([&] {
        return Diagnostic{fmt::format("{} to join {}", name_ranks(absent()), place),
                          {},
                          {},
                          {fmt::format("this is rank 0 of {}, according to {}", launch_.size, launch_.name)}};
      });
      std::vector<int> descriptors{listener.descriptor()};
      for (const Link& caller : callers_) descriptors.push_back(caller.descriptor());
      wait_for_input(descriptors, 100ms);

      while (std::optional<Link> caller = listener.accept())
        callers_.emplace_back(std::move(*caller)).send(greeting(key_));
      // A guest has nothing to say yet. If it has left, another process may take its rank.
      for (auto guest = guests_.begin(); guest != guests_.end();)
        guest = guest->first != 0 && has_left(guest->second.link) ? guests_.erase(guest) : std::next(guest);
      for (Link& caller : callers_) {
        if (const std::optional<Message> hello = caller.receive()) admit(std::exchange(caller, {}), *hello);
      }
      std::erase_if(callers_, [](const Link& caller) { return !caller.is_open(); });
    }
    return seat_all();
  }

 private:
  struct Guest {
    Link link;
    int local_rank = -1;  // If the launcher does not say.
    std::string host_name;
    std::string cores;
  };

  static bool has_left(Link& link) { return link.receive() || !link.is_open(); }

  static bool is_remote(const Link& link) {
    return link.is_open() && !network::is_loopback(link.peer_address()) && link.peer_address() != link.own_address();
  }

  std::vector<int> absent() const {
    std::vector<int> ranks;
    for (int rank = 0; rank < launch_.size; ++rank) {
      if (!guests_.contains(rank)) ranks.push_back(rank);
    }
    return ranks;
  }

  void admit(Link link, const Message& hello) {
    if (hello.size() != 7 || hello[1] != key_) return;
    const int rank = std::stoi(hello[2]);
    if (std::stoi(hello[3]) != launch_.size) {
      link.send(
          {"refusal", fmt::format("rank {} counts {} ranks, and rank 0 counts {}", rank, hello[3], launch_.size)});
    } else if (guests_.contains(rank)) {
      link.send({"refusal", fmt::format("another process, on {}, is already rank {}", guests_[rank].host_name, rank)});
    } else {
      guests_[rank] = {std::move(link), std::stoi(hello[4]), hello[5], hello[6]};
    }
  }

  /// The addresses are those that the links use, which are known to connect the machines.
  Crew seat_all() {
    Crew crew{.size = launch_.size};
    const auto remote = std::ranges::find_if(guests_, [](const auto& entry) { return is_remote(entry.second.link); });
    if (remote != guests_.end()) crew.leader_address = remote->second.link.own_address();

    const auto address_of = [&](const Guest& guest) {
      return is_remote(guest.link) ? guest.link.peer_address() : crew.leader_address;
    };
    std::map<std::string, int> ranks_at;
    std::map<std::string, int> ranks_on_cores;
    for (const auto& [rank, guest] : guests_) ++ranks_on_cores[address_of(guest) + guest.cores];
    for (auto& [rank, guest] : guests_) {
      const std::string address = address_of(guest);
      const int place = ranks_at[address]++;
      const Seat seat{rank, guest.local_rank >= 0 ? guest.local_rank : place, ranks_on_cores[address + guest.cores],
                      guest.host_name, address};
      (rank == 0 ? crew.own : crew.others).push_back(seat);
      if (rank == 0) continue;
      crew.links.emplace_back(std::move(guest.link))
          .send({"seat", std::to_string(seat.local_rank), std::to_string(seat.core_sharers), address,
                 crew.leader_address});
    }
    return crew;
  }

  const Launch& launch_;
  std::string key_;
  std::vector<Link> callers_;
  std::map<int, Guest> guests_;
};

Crew lead_by_file(const Launch& launch, const fs::path& file, Patience patience) {
  const Listener listener =
      Listener::on_free_port(launch.is_on_one_machine ? network::loopback : network::every_interface);
  std::random_device random;
  Invitation invitation{fmt::format("{:08x}{:08x}{:08x}", random(), random(), random()), {}, {listener.port()}};
  if (!launch.is_on_one_machine) invitation.hosts = network::own_addresses();
  if (invitation.hosts.empty()) invitation.hosts = {network::loopback};
  const PostedInvitation posted(file, invitation, launch);
  return Reception(launch, invitation.key).receive_all(listener, fmt::format("through '{}'", file.string()), patience);
}

Crew lead_by_environment(const Launch& launch, Patience patience) {
  const Invitation invitation = invitation_from_environment(launch);
  const std::string& host = invitation.hosts.front();
  const std::string& address = host == "localhost"          ? network::loopback
                               : network::is_loopback(host) ? host
                                                            : network::every_interface;
  for (const int port : invitation.ports) {
    if (const std::optional<Listener> listener = Listener::open(address, port))
      return Reception(launch, invitation.key).receive_all(*listener, fmt::format("at {}:{}", host, port), patience);
  }
  throw Error({.message = fmt::format("the {} ports from {} on are all busy", ports_to_try, launch.master_port),
               .notes = {"choose another MASTER_PORT"}});
}

/// Calls every address at once. Returns the link that brings this job's greeting, if one does in time.
std::optional<Link> call(const Invitation& invitation, Clock::duration limit) {
  std::vector<Link> links;
  for (const std::string& host : invitation.hosts) {
    for (const int port : invitation.ports) std::ranges::move(Link::dial(host, port), std::back_inserter(links));
  }
  for (const auto deadline = Clock::now() + limit; !links.empty() && Clock::now() < deadline;) {
    std::vector<int> descriptors;
    for (const Link& link : links) descriptors.push_back(link.descriptor());
    wait_for_input(descriptors, 100ms);
    for (Link& link : links) {
      const std::optional<Message> message = link.receive();
      if (message == greeting(invitation.key)) return std::move(link);
      if (message) link = {};
    }
    std::erase_if(links, [](const Link& link) { return !link.is_open(); });
  }
  return std::nullopt;
}

/// Empty if the leader leaves first, as the one of an earlier start may.
std::optional<Crew> ask_for_seat(Link link, const std::string& key, const Launch& launch, Patience& patience) {
  link.send({"hello", key, std::to_string(launch.rank), std::to_string(launch.size),
             std::to_string(launch.local_rank.value_or(-1)), network::host_name(), this_process::core_mask()});
  std::optional<Message> answer;
  while (!(answer = link.receive())) {
    if (!link.is_open()) return std::nullopt;
    patience.check([] { return Diagnostic{"the other ranks to join rank 0, which names them"}; });
    wait_for_input({link.descriptor()}, 100ms);
  }
  if (answer->front() == "refusal") fail({}, answer->at(1), {"the rank and their number come from " + launch.name});
  Crew crew{.size = launch.size, .leader_address = answer->at(4)};
  crew.own.push_back({launch.rank, std::stoi(answer->at(1)), std::stoi(answer->at(2)), {}, answer->at(3)});
  crew.links.push_back(std::move(link));
  return crew;
}

Crew join(const Launch& launch, const fs::path& file, Patience patience) {
  for (auto pause = 10ms;; pause = std::min(pause * 3 / 2, 500ms)) {
    std::optional<Invitation> invitation;
    std::string trouble;
    try {
      invitation = file.empty() ? invitation_from_environment(launch) : read_invitation(file, launch);
      trouble = fmt::format("it does not answer at {}, port {}", fmt::join(invitation->hosts, " or "),
                            invitation->ports.empty() ? launch.master_port : invitation->ports.front());
    } catch (const Error& error) {
      trouble = error.diagnostic().message;
    }
    if (std::optional<Link> link = invitation ? call(*invitation, 500ms + 10 * pause) : std::nullopt) {
      if (std::optional<Crew> crew = ask_for_seat(std::move(*link), invitation->key, launch, patience))
        return std::move(*crew);
    }
    patience.check([&] {
      return Diagnostic{
          file.empty() ? "rank 0" : fmt::format("rank 0 to write its address to '{}'", file.string()),
          {},
          {},
          {trouble, fmt::format("this is rank {} of {}, according to {}", launch.rank, launch.size, launch.name)}};
    });
    std::this_thread::sleep_for(pause);
  }
}

/// Empty for ranks that meet at MASTER_ADDR.
fs::path choose_file(const Launch& launch, const MeetingOptions& options) {
  if (options.file.empty() && !launch.master_address.empty()) return {};
  fs::path given = options.file.empty() ? fs::current_path() : fs::absolute(options.file);
  if (given.has_filename() && !fs::is_directory(given)) return given;
  return given /
         (".ladon-rendezvous-" + digest(launch.job_id.empty() ? text::join(options.command, " ") : launch.job_id));
}

}  // namespace

Crew Crew::local(int size) {
  Crew crew{.size = size};
  for (int rank = 0; rank < size; ++rank) crew.own.push_back({rank, rank, size, network::host_name()});
  return crew;
}

Crew meet(const Launch& launch, const MeetingOptions& options) {
  if (launch.size == 1) return Crew::local(1);
  const fs::path file = choose_file(launch, options);
  const Patience patience(options.timeout);
  if (launch.rank != 0) return join(launch, file, patience);
  return file.empty() ? lead_by_environment(launch, patience) : lead_by_file(launch, file, patience);
}

}  // namespace ladon
