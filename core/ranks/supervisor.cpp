// What the supervisors say to each other once they have met:
//
//   leader: start PORT TIMEOUT BRIEFING...
//   leader: halt, if a rank fails
//   other:  ending ..., once for each start
//   leader: start again, or: verdict STATUS MESSAGE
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

/// How long one supervisor waits for another to do what takes it no time.
constexpr auto reply_time = 2s;
/// How long it may take to end a rank that holds much memory or a GPU.
constexpr auto halt_time = 30s;

constexpr const char* lost_contact = "its process is gone, or its machine cannot be reached";

/// The endings of all ranks, in the order in which the leader learns of them.
class Tally {
 public:
  explicit Tally(Crew& crew) : crew_(crew), has_ended_(static_cast<std::size_t>(crew.size)) {}

  void add(std::vector<Ending> endings) {
    for (Ending& ending : endings) add(std::move(ending));
  }

  void hear_from_others() {
    for (std::size_t i = 0; i < crew_.links.size(); ++i) {
      if (const std::optional<Message> message = crew_.links[i].receive()) add(Ending::from_message(*message));
      if (!crew_.links[i].is_open())
        add({.rank = crew_.others[i].rank, .kind = Ending::Kind::crashed, .message = lost_contact});
    }
  }

  /// Their links are closed, since an ending that came later would be taken for the next start's.
  void give_up_on_others() {
    for (std::size_t i = 0; i < crew_.links.size(); ++i) {
      if (add({.rank = crew_.others[i].rank, .kind = Ending::Kind::suspended, .message = "does not answer"}))
        crew_.links[i] = {};
    }
  }

  const std::vector<Ending>& endings() const { return endings_; }
  bool is_complete() const { return endings_.size() == has_ended_.size(); }
  bool is_orderly() const { return std::ranges::all_of(endings_, &Ending::is_orderly); }
  bool has_leader_ended() const { return has_ended_.front(); }

 private:
  bool add(Ending ending) {
    const auto rank = static_cast<std::size_t>(ending.rank);
    if (has_ended_.at(rank)) return false;
    has_ended_[rank] = true;
    endings_.push_back(std::move(ending));
    return true;
  }

  Crew& crew_;
  std::vector<bool> has_ended_;
  std::vector<Ending> endings_;
};

/// The leader gives the whole report. A launcher may show the output of all, so the others keep to the first line.
void obey_verdict(const Message& verdict) {
  const int status = std::stoi(verdict.at(1));
  const std::string summary = verdict.at(2).substr(0, verdict[2].find('\n'));
  if (status > 128) throw Interrupted(status - 128);
  if (status == 2) throw ConfigError(summary);
  if (status != 0) throw Error(summary);
}

}  // namespace

void Supervisor::wait() const {
  std::vector<int> descriptors{signals_.descriptor()};
  for (const Link& link : crew_.links) descriptors.push_back(link.descriptor());
  wait_for_input(descriptors, 100ms);  // The limit is for deadlines, and for a SIGCHLD that another thread took.
}

int Supervisor::signal() {
  while (signals_.take() != 0) {
  }
  return signals_.first();
}

void Supervisor::start_ranks(RankProcesses& processes, Rendezvous common, std::optional<Listener> listener,
                             const Body& body) {
  common.size = crew_.size;
  common.host = crew_.leader_address;
  for (const Seat& seat : crew_.own) {
    processes.start(seat.rank, [&](const RankProcesses::Announce& announce) {
      crew_.links.clear();
      common.rank = seat.rank;
      common.listener = listener && seat.rank == 0 ? listener->release() : -1;
      listener.reset();
      common.address = seat.address;
      common.local_rank = seat.local_rank;
      common.announce = announce;
      body(seat, common);
    });
  }
}

void Supervisor::lead(const Briefing& briefing, std::chrono::milliseconds timeout, const Body& body) {
  if (signal() != 0) throw Interrupted(signal());
  // Listening before any rank starts means that no other program can take the port in between.
  std::optional<Listener> listener;
  if (crew_.size > 1) listener.emplace(Listener::on_free_port(crew_.leader_address));
  const int port = listener ? listener->port() : 0;
  Message start{"start", std::to_string(port), std::to_string(timeout.count())};
  start.insert(start.end(), briefing.begin(), briefing.end());
  for (const Link& link : crew_.links) link.send(start);

  RankProcesses processes(signals_);
  start_ranks(processes, {.port = port, .timeout = timeout}, std::move(listener), body);

  Tally tally(crew_);
  auto deadline = Clock::time_point::max();
  while (tally.is_orderly() && !tally.is_complete() && !signals_.is_urgent() && Clock::now() < deadline) {
    wait();
    tally.add(processes.collect());
    tally.hear_from_others();
    if (crew_.size > 1 && tally.has_leader_ended()) deadline = std::min(deadline, Clock::now() + timeout);
  }

  const bool has_finished = std::ranges::count(tally.endings(), Ending::Kind::finished, &Ending::kind) == crew_.size;
  if (has_finished) return;
  for (const Link& link : crew_.links) link.send({"halt"});
  tally.add(processes.halt());
  deadline = Clock::now() + (may_restart_ && signal() == 0 ? halt_time : reply_time);
  for (tally.hear_from_others(); !tally.is_complete() && Clock::now() < deadline; tally.hear_from_others()) {
    wait();
    signal();
  }
  tally.give_up_on_others();
  if (signals_.is_urgent()) throw Interrupted(SIGINT);
  throw_cause(tally.endings(), timeout);
}

/// Runs this process's rank until the leader says more than that.
void Supervisor::attend(const Message& start, const Body& body) {
  Link& leader = crew_.links.front();
  RankProcesses processes(signals_);
  start_ranks(processes,
              {.port = std::stoi(start.at(1)), .timeout = std::chrono::milliseconds(std::stoll(start.at(2)))},
              std::nullopt, body);
  while (leader.is_open() && !leader.receive()) {  // It can only say halt.
    wait();
    for (const Ending& ending : processes.collect()) {
      leader.send(ending.to_message());
      if (ending.kind == Ending::Kind::finished) return;
    }
    if (signals_.is_urgent()) break;
  }
  for (const Ending& ending : processes.halt()) leader.send(ending.to_message());
}

void Supervisor::follow(const std::function<Body(const Briefing&)>& prepare) {
  Link& leader = crew_.links.front();
  while (true) {
    const std::optional<Message> message = leader.receive();
    if (!message) {
      if (signal() != 0 && (signals_.is_urgent() || !leader.is_open())) throw Interrupted(signal());
      if (!leader.is_open()) throw RankFailure(0, false, lost_contact);
      wait();
    } else if (message->front() == "start") {
      attend(*message, prepare({message->begin() + 3, message->end()}));
    } else if (message->front() == "verdict") {
      // A launcher ends all processes when one fails, so the leader, which has a report to write, leaves first.
      for (const auto deadline = Clock::now() + reply_time; leader.is_open() && Clock::now() < deadline;
           leader.receive())
        wait_for_input({leader.descriptor()}, 100ms);
      signal();
      return obey_verdict(*message);
    }
  }
}

void dismiss(const Crew& crew, const std::exception_ptr& failure) {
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
  for (const Link& link : crew.links) link.send(verdict);
}

}  // namespace ladon
