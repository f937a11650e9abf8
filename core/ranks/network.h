#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/process/descriptor.h"

/// The little of TCP that the supervisors of a job need. Addresses are numeric unless a comment says otherwise.
namespace ladon::network {

inline const std::string loopback = "127.0.0.1";
inline const std::string every_interface = "::";

bool is_loopback(const std::string& address_or_name);
std::string host_name();
/// The addresses of this machine's interfaces that are up, except loopback. GLOO_SOCKET_IFNAME limits the interfaces.
std::vector<std::string> own_addresses();

/// The first word says what kind of message it is. Words may hold any bytes.
using Message = std::vector<std::string>;

/// A connection that carries messages. It never throws: a link that breaks, or gets bytes that are no message, counts
/// as closed.
class Link {
 public:
  /// A link that is closed.
  Link() = default;
  explicit Link(Descriptor socket);
  /// Starts to connect to each address that `host`, which may be a name, stands for.
  static std::vector<Link> dial(const std::string& host, int port);

  /// Messages that came before the link was closed can still be received.
  bool is_open() const { return socket_.has_value(); }
  /// Negative once it is closed.
  int descriptor() const { return socket_ ? socket_->number() : -1; }
  std::string own_address() const;
  std::string peer_address() const;

  void send(const Message& message) const;
  /// The next message, if a whole one has come. It does not wait.
  std::optional<Message> receive();

 private:
  std::optional<Descriptor> socket_;
  std::string unread_;
};

class Listener {
 public:
  /// Takes over a socket that listens.
  explicit Listener(Descriptor socket) : socket_(std::move(socket)) {}
  /// Port 0 takes any free one. Empty if the port is busy; throws Error for other failures.
  static std::optional<Listener> open(const std::string& address, int port);
  static Listener on_free_port(const std::string& address);

  int port() const;
  int descriptor() const { return socket_.number(); }
  int release() { return socket_.release(); }
  /// The next connection, if there is one. It does not wait.
  std::optional<Link> accept() const;

 private:
  Descriptor socket_;
};

}  // namespace ladon::network
