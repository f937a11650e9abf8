// What the supervisors say to each other after the handshake:
//
//   leader:   start PORT TIMEOUT HANDOFF...
//   leader:   halt, if a rank fails
//   follower: ending ..., once for each start
//   leader:   start again, or: verdict STATUS MESSAGE
//
// Stop signals need no message. A rank that gets one tells its peers at their next Job::should_stop, or dies of it.

#include "core/ranks/supervisor.h"

#include <algorithm>

#include <ladon/error.h>

#include "core/ranks/rank_processes.h"

namespace ladon {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using network::Link;
using network::Listener;
using network::Message;

/// How long one supervisor waits for another to answer.
constexpr auto reply_time = 2s;
/// How long it may take to end a rank that holds much memory or a GPU.
constexpr auto halt_time = 30s;

constexpr const char* lost_contact = "its process is gone, or its machine cannot be reached";

/// The exits of all ranks, in the order in which the leader learns of them.
class ExitCollector {
 public:
  explicit ExitCollector(RankTopology& topology)
      : topology_(topology), has_ended_(static_cast<std::size_t>(topology.size)) {}

  void add(std::vector<RankExit> exits) {
    for (RankExit& rank_exit : exits) add(std::move(rank_exit));
  }

  void receive_from_followers() {
    for (std::size_t i = 0; i < topology_.links.size(); ++i) {
      if (const std::optional<Message> message = topology_.links[i].receive()) add(RankExit::from_message(*message));
      if (!topology_.links[i].is_open())
        add({.rank = topology_.others[i].rank, .kind = RankExit::Kind::crashed, .message = lost_contact});
    }
  }

  /// Closes the links of the followers that have not answered, since a late exit would be taken for the next start's.
  void give_up_on_followers() {
    for (std::size_t i = 0; i < topology_.links.size(); ++i) {
      if (add({.rank = topology_.others[i].rank, .kind = RankExit::Kind::suspended, .message = "does not answer"}))
        topology_.links[i] = {};
    }
  }

  const std::vector<RankExit>& exits() const { return exits_; }
  bool is_complete() const { return exits_.size() == has_ended_.size(); }
  bool is_orderly() const { return std::ranges::all_of(exits_, &RankExit::is_orderly); }
  bool has_leader_ended() const { return has_ended_.front(); }

 private:
  bool add(RankExit rank_exit) {
    const auto rank = static_cast<std::size_t>(rank_exit.rank);
    if (has_ended_.at(rank)) return false;
    has_ended_[rank] = true;
    exits_.push_back(std::move(rank_exit));
    return true;
  }

  RankTopology& topology_;
  std::vector<bool> has_ended_;
  std::vector<RankExit> exits_;
};

/// The leader prints the whole error. A rank starter may show every process's output, so a follower keeps to one line.
void end_with_verdict(const Message& verdict) {
  const int status = std::stoi(verdict.at(1));
  const std::string summary = verdict.at(2).substr(0, verdict[2].find('\n'));
  if (status > 128) throw Interrupted(status - 128);
  if (status == 2) throw ConfigError(summary);
  if (status != 0) throw Error(summary);
}

}  // namespace

void Supervisor::wait() const {
  std::vector<int> descriptors{signals_.descriptor()};
  for (const Link& link : topology_.links) descriptors.push_back(link.descriptor());
  wait_for_input(descriptors, 100ms);  // The limit is for deadlines, and for a SIGCHLD that another thread took.
}

int Supervisor::signal() {
  while (signals_.take() != 0) {
  }
  return signals_.first();
}

void Supervisor::start_ranks(RankProcesses& processes, Rendezvous common, std::optional<Listener> listener,
                             const RankBody& body) {
  common.size = topology_.size;
  common.host = topology_.leader_address;
  for (const RankSlot& slot : topology_.own) {
    processes.start(slot.rank, [&](const RankProcesses::Announce& announce) {
      topology_.links.clear();
      common.rank = slot.rank;
      common.listener = listener && slot.rank == 0 ? listener->release() : -1;
      listener.reset();
      common.address = slot.address;
      common.local_rank = slot.local_rank;
      common.announce = announce;
      body(slot, common);
    });
  }
}

void Supervisor::lead(const Handoff& handoff, std::chrono::milliseconds timeout, const RankBody& body) {
  if (signal() != 0) throw Interrupted(signal());
  // Listening before any rank starts means that no other program can take the port in between.
  std::optional<Listener> listener;
  if (topology_.size > 1) listener.emplace(Listener::on_free_port(topology_.leader_address));
  const int port = listener ? listener->port() : 0;
  Message start{"start", std::to_string(port), std::to_string(timeout.count())};
  start.insert(start.end(), handoff.begin(), handoff.end());
  for (const Link& link : topology_.links) link.send(start);

  RankProcesses processes(signals_);
  start_ranks(processes, {.port = port, .timeout = timeout}, std::move(listener), body);

  ExitCollector collector(topology_);
  auto deadline = Clock::time_point::max();
  while (collector.is_orderly() && !collector.is_complete() && !signals_.is_urgent() && Clock::now() < deadline) {
    wait();
    collector.add(processes.collect());
    collector.receive_from_followers();
    if (topology_.size > 1 && collector.has_leader_ended()) deadline = std::min(deadline, Clock::now() + timeout);
  }

  const bool has_finished =
      std::ranges::count(collector.exits(), RankExit::Kind::finished, &RankExit::kind) == topology_.size;
  if (has_finished) return;
  for (const Link& link : topology_.links) link.send({"halt"});
  collector.add(processes.halt());
  deadline = Clock::now() + (may_restart_ && signal() == 0 ? halt_time : reply_time);
  for (collector.receive_from_followers(); !collector.is_complete() && Clock::now() < deadline;
       collector.receive_from_followers()) {
    wait();
    signal();
  }
  collector.give_up_on_followers();
  if (signals_.is_urgent()) throw Interrupted(SIGINT);
  throw_cause(collector.exits(), timeout);
}

/// Runs this follower's rank until it has finished or the leader says halt, and sends its exit to the leader.
void Supervisor::run_own_rank(const Message& start, const RankBody& body) {
  Link& leader = topology_.links.front();
  RankProcesses processes(signals_);
  start_ranks(processes,
              {.port = std::stoi(start.at(1)), .timeout = std::chrono::milliseconds(std::stoll(start.at(2)))},
              std::nullopt, body);
  while (leader.is_open() && !leader.receive()) {  // The only message that can come is halt.
    wait();
    for (const RankExit& rank_exit : processes.collect()) {
      leader.send(rank_exit.to_message());
      if (rank_exit.kind == RankExit::Kind::finished) return;
    }
    if (signals_.is_urgent()) break;
  }
  for (const RankExit& rank_exit : processes.halt()) leader.send(rank_exit.to_message());
}

void Supervisor::follow(const std::function<RankBody(const Handoff&)>& prepare) {
  Link& leader = topology_.links.front();
  while (true) {
    const std::optional<Message> message = leader.receive();
    if (!message) {
      if (signal() != 0 && (signals_.is_urgent() || !leader.is_open())) throw Interrupted(signal());
      if (!leader.is_open()) throw RankFailure(0, false, lost_contact);
      wait();
    } else if (message->front() == "start") {
      run_own_rank(*message, prepare({message->begin() + 3, message->end()}));
    } else if (message->front() == "verdict") {
      // A rank starter ends all processes when one fails, so the leader, which has a report to write, leaves first.
      for (const auto deadline = Clock::now() + reply_time; leader.is_open() && Clock::now() < deadline;
           leader.receive())
        wait_for_input({leader.descriptor()}, 100ms);
      signal();
      return end_with_verdict(*message);
    }
  }
}

void send_verdict(const RankTopology& topology, const std::exception_ptr& failure) {
  Message verdict{"verdict", "0", ""};
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const Interrupted& stop) {
    verdict = {"verdict", std::to_string(128 + stop.signal), stop.what()};
  } catch (const ConfigError& error) {
    verdict = {"verdict", "2", error.what()};
  } catch (const std::exception& error) {
    verdict = {"verdict", "1", error.what()};
  }
  for (const Link& link : topology.links) link.send(verdict);
}

}  // namespace ladon
