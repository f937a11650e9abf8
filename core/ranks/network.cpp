#include "core/ranks/network.h"

#include <fcntl.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <memory>

#include <fmt/format.h>
#include <net/if.h>

#include <ladon/error.h>

#include "core/process/this_process.h"
#include "core/text/text.h"

namespace ladon::network {
namespace {

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Addresses look_up(const std::string& host, int port) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) found = nullptr;
  return {found, freeaddrinfo};
}

struct Endpoint {
  std::string address;
  int port = 0;
};

Endpoint spell(const sockaddr* address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  const socklen_t length = address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  if (getnameinfo(address, length, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {};
  }
  // A socket for both versions of IP shows 10.0.0.1 as ::ffff:10.0.0.1.
  return {text::replace_all(host.data(), "::ffff:", ""), std::stoi(port.data())};
}

Endpoint endpoint(int socket, int (*query)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  return query(socket, address, &length) == 0 ? spell(address) : Endpoint();
}

void set_option(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof value);
}

// A message is "LENGTH:" and then its words, each of which is "LENGTH:" and then its bytes.

std::string counted(std::string_view bytes) { return fmt::format("{}:{}", bytes.size(), bytes); }

/// Cuts one counted piece off the front of `bytes`, if a whole one is there.
std::optional<std::string_view> take_counted(std::string_view& bytes) {
  std::size_t length = 0;
  const auto [end, error] = std::from_chars(bytes.data(), bytes.data() + bytes.size(), length);
  const std::string_view rest = bytes.substr(static_cast<std::size_t>(end - bytes.data()));
  if (error != std::errc() || !rest.starts_with(':') || rest.size() <= length) return std::nullopt;
  bytes = rest.substr(1 + length);
  return rest.substr(1, length);
}

bool could_be_counted(std::string_view bytes) {
  constexpr std::size_t most_digits = 9;
  const std::size_t digits = std::min(bytes.find_first_not_of("0123456789"), bytes.size());
  return digits <= most_digits && (digits == bytes.size() || (digits > 0 && bytes[digits] == ':'));
}

}  // namespace

bool is_loopback(const std::string& address_or_name) {
  return address_or_name.starts_with("127.") || address_or_name == "::1" || address_or_name == "localhost";
}

std::string host_name() {
  std::array<char, NI_MAXHOST> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::vector<std::string> own_addresses() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) fail_with_errno("list this machine's addresses");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  std::vector<std::string> names = text::split(this_process::variable("GLOO_SOCKET_IFNAME").value_or(""), ',');
  std::erase(names, "");
  for (const std::string& name : names) {
    if (if_nametoindex(name.c_str()) == 0)
      throw ConfigError(fmt::format("GLOO_SOCKET_IFNAME: this machine has no interface '{}'", text::printable(name)));
  }

  std::vector<std::string> version_4;
  std::vector<std::string> version_6;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || (each->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP) continue;
    if (!names.empty() && std::ranges::find(names, each->ifa_name) == names.end()) continue;
    if (each->ifa_addr->sa_family == AF_INET) version_4.push_back(spell(each->ifa_addr).address);
    if (each->ifa_addr->sa_family == AF_INET6 && !spell(each->ifa_addr).address.starts_with("fe80:"))
      version_6.push_back(spell(each->ifa_addr).address);
  }
  // Gloo needs all ranks on one version.
  return version_4.empty() ? version_6 : version_4;
}

Link::Link(Descriptor socket) : socket_(std::move(socket)) {
  const int number = socket_->number();
  fcntl(number, F_SETFL, 0);  // Sending waits.
  set_option(number, IPPROTO_TCP, TCP_NODELAY, 1);
  // A machine that vanishes closes nothing. Its kernel answers these probes even while its processes are suspended.
  constexpr int seconds_of_silence = 20;
  set_option(number, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(number, IPPROTO_TCP, TCP_KEEPIDLE, 5);
  set_option(number, IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set_option(number, IPPROTO_TCP, TCP_USER_TIMEOUT, seconds_of_silence * 1000);
}

std::vector<Link> Link::dial(const std::string& host, int port) {
  std::vector<Link> links;
  const Addresses addresses = look_up(host, port);
  for (const addrinfo* each = addresses.get(); each != nullptr; each = each->ai_next) {
    const int number = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (number < 0) continue;
    Descriptor socket(number, "a socket");
    if (connect(number, each->ai_addr, each->ai_addrlen) == 0 || errno == EINPROGRESS)
      links.emplace_back(std::move(socket));
  }
  return links;
}

std::string Link::own_address() const { return endpoint(descriptor(), getsockname).address; }
std::string Link::peer_address() const { return endpoint(descriptor(), getpeername).address; }

void Link::send(const Message& message) const {
  std::string words;
  for (const std::string& word : message) words += counted(word);
  if (socket_) socket_->send_all(counted(words));
}

std::optional<Message> Link::receive() {
  std::array<char, 1 << 14> block;
  while (socket_) {
    const ssize_t count = recv(descriptor(), block.data(), block.size(), MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) break;
    if (count > 0) unread_.append(block.data(), static_cast<std::size_t>(count));
    if (count <= 0 || !could_be_counted(unread_)) socket_.reset();
  }
  std::string_view rest = unread_;
  std::optional<std::string_view> words = take_counted(rest);
  if (!words) return std::nullopt;
  Message message;
  while (const std::optional<std::string_view> word = take_counted(*words)) message.emplace_back(*word);
  const bool is_sound = words->empty() && !message.empty();
  unread_.erase(0, unread_.size() - rest.size());
  if (is_sound) return message;
  socket_.reset();
  return std::nullopt;
}

std::optional<Listener> Listener::open(const std::string& address, int port) {
  const Addresses found = look_up(address, port);
  if (!found) throw Error(fmt::format("cannot listen on '{}', which is no address", address));
  const int number = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (number < 0 && address == every_interface) return open("0.0.0.0", port);  // A kernel without IPv6.
  Descriptor socket(number, "a socket");
  set_option(number, SOL_SOCKET, SO_REUSEADDR, 1);
  if (address == every_interface) set_option(number, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (bind(number, found->ai_addr, found->ai_addrlen) == 0 && listen(number, SOMAXCONN) == 0)
    return Listener(std::move(socket));
  if (errno != EADDRINUSE || port == 0) fail_with_errno("listen on " + address);
  return std::nullopt;
}

Listener Listener::on_free_port(const std::string& address) { return *open(address, 0); }

int Listener::port() const { return endpoint(descriptor(), getsockname).port; }

std::optional<Link> Listener::accept() const {
  if (!wait_for_input({descriptor()}, {})) return std::nullopt;
  const int number = accept4(descriptor(), nullptr, nullptr, SOCK_CLOEXEC);
  if (number < 0 && errno != ECONNABORTED && errno != EINTR) fail_with_errno("accept a connection");
  return number < 0 ? std::nullopt : std::optional(Link(Descriptor(number, "a socket")));
}

}  // namespace ladon::network
