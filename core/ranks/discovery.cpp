#include "core/ranks/discovery.h"

#include <algorithm>
#include <random>
#include <thread>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ladon/codec.h>
#include <ladon/files.h>
#include <ladon/formats.h>

#include "core/config/fail.h"
#include "core/ranks/handshake.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using network::Listener;

/// The leader takes the first free port among this many, starting at MASTER_PORT.
constexpr int ports_to_try = 8;

LeaderContact contact_from_environment(const ExternalRank& external) {
  LeaderContact contact{fmt::format("{}:{}", external.job_id, external.master_port)};
  contact.hosts = {external.is_on_one_machine ? network::loopback : external.master_address};
  for (int port = external.master_port; port < std::min(external.master_port + ports_to_try, 65536); ++port)
    contact.ports.push_back(port);
  return contact;
}

/// Throws Error if the file is missing or belongs to another job.
LeaderContact read_contact_file(const fs::path& file, const ExternalRank& external) {
  const Config fields(parse_json(read_file(file), file.string()));
  if (fields.get<int>("format") != handshake_version) throw Error("another version of ladon wrote the file");
  if (fields.get<std::string>("job") != text::stable_digest(external.job_id)) throw Error("the file is another job's");
  return {fields.get<std::string>("key"), fields.get<std::vector<std::string>>("hosts"), {fields.get<int>("port")}};
}

/// The file that tells the followers how to reach the leader. It exists for as long as this object lives.
class ContactFile {
 public:
  ContactFile(fs::path file, const LeaderContact& contact, const ExternalRank& external) : file_(std::move(file)) {
    std::error_code ignored;
    if (fs::is_regular_file(file_, ignored) && fs::file_size(file_) > 0 &&
        read_file(file_).find("\"ladon rendezvous\"") == std::string::npos) {
      fail({}, fmt::format("ladon.rendezvous: '{}' is a file that ladon did not write", file_.string()),
           {"name a new file, or a folder"});
    }
    try {
      fs::create_directories(file_.parent_path());
      write_file(file_, to_json(Map{{"kind", "ladon rendezvous"},
                                    {"format", handshake_version},
                                    {"job", text::stable_digest(external.job_id)},
                                    {"key", contact.key},
                                    {"hosts", List(contact.hosts.begin(), contact.hosts.end())},
                                    {"port", contact.ports.front()}}));
    } catch (const std::exception& error) {
      throw Error({.message = fmt::format("cannot tell the other ranks where rank 0 is: {}", error.what()),
                   .notes = {"set ladon.rendezvous to a folder that all ranks share, or set MASTER_ADDR"}});
    }
  }
  ContactFile(const ContactFile&) = delete;
  ContactFile& operator=(const ContactFile&) = delete;
  ~ContactFile() { unlink(file_.c_str()); }

 private:
  fs::path file_;
};

RankTopology lead_by_file(const ExternalRank& external, const fs::path& file, WaitLimit limit) {
  const Listener listener =
      Listener::on_free_port(external.is_on_one_machine ? network::loopback : network::every_interface);
  std::random_device random;
  LeaderContact contact{fmt::format("{:08x}{:08x}{:08x}", random(), random(), random()), {}, {listener.port()}};
  if (!external.is_on_one_machine) contact.hosts = network::own_addresses();
  if (contact.hosts.empty()) contact.hosts = {network::loopback};
  const ContactFile contact_file(file, contact, external);
  return accept_followers(external, contact.key, listener, fmt::format("through '{}'", file.string()), limit);
}

RankTopology lead_by_environment(const ExternalRank& external, WaitLimit limit) {
  const LeaderContact contact = contact_from_environment(external);
  const std::string& host = contact.hosts.front();
  const std::string& address = host == "localhost"          ? network::loopback
                               : network::is_loopback(host) ? host
                                                            : network::every_interface;
  for (const int port : contact.ports) {
    if (const std::optional<Listener> listener = Listener::open(address, port))
      return accept_followers(external, contact.key, *listener, fmt::format("at {}:{}", host, port), limit);
  }
  throw Error({.message = fmt::format("the {} ports from {} on are all busy", ports_to_try, external.master_port),
               .notes = {"choose another MASTER_PORT"}});
}

/// Calls the leader again and again, since it may start later than this process.
RankTopology join_leader(const ExternalRank& external, const fs::path& file, WaitLimit limit) {
  for (auto pause = 10ms;; pause = std::min(pause * 3 / 2, 500ms)) {
    std::optional<LeaderContact> contact;
    std::string trouble;
    try {
      contact = file.empty() ? contact_from_environment(external) : read_contact_file(file, external);
      trouble = fmt::format("it does not answer at {}, port {}", fmt::join(contact->hosts, " or "),
                            contact->ports.empty() ? external.master_port : contact->ports.front());
    } catch (const Error& error) {
      trouble = error.diagnostic().message;
    }
    if (contact) {
      if (std::optional<RankTopology> topology = try_to_join(external, *contact, 500ms + 10 * pause, limit))
        return std::move(*topology);
    }
    limit.check([&] {
      return Diagnostic{file.empty() ? "rank 0" : fmt::format("rank 0 to write its address to '{}'", file.string()),
                        {},
                        {},
                        {trouble, fmt::format("this is rank {} of {}, according to {}", external.rank, external.size,
                                              external.starter)}};
    });
    std::this_thread::sleep_for(pause);
  }
}

/// The file for the leader's address. Empty if the followers are to call MASTER_ADDR instead.
fs::path choose_file(const ExternalRank& external, const DiscoveryOptions& options) {
  if (options.file.empty() && !external.master_address.empty()) return {};
  fs::path given = options.file.empty() ? fs::current_path() : fs::absolute(options.file);
  if (given.has_filename() && !fs::is_directory(given)) return given;
  return given / (".ladon-rendezvous-" +
                  text::stable_digest(external.job_id.empty() ? text::join(options.command, " ") : external.job_id));
}

}  // namespace

RankTopology discover_ranks(const ExternalRank& external, const DiscoveryOptions& options) {
  if (external.size == 1) return RankTopology::local(1);
  const fs::path file = choose_file(external, options);
  const WaitLimit limit(options.timeout);
  if (external.rank != 0) return join_leader(external, file, limit);
  return file.empty() ? lead_by_environment(external, limit) : lead_by_file(external, file, limit);
}

}  // namespace ladon
