#include "tests/plugins/hub/mock_server.h"

#include <unistd.h>

#include <sstream>

#include <fmt/format.h>

namespace ladon::test {

MockServer::MockServer(std::function<Reply(const Request&)> answer)
    : answer_(std::move(answer)), thread_([this] {
        for (int connection = 0; (connection = ::accept4(listener_.socket, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
          serve(connection);
          ::close(connection);
        }
      }) {}

MockServer::~MockServer() {
  ::shutdown(listener_.socket, SHUT_RDWR);  // Ends the wait in accept.
  thread_.join();
  ::close(listener_.socket);
}

std::vector<MockServer::Request> MockServer::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

void MockServer::serve(int connection) {
  Request request;
  for (char byte = 0; !request.text.ends_with("\r\n\r\n"); request.text += byte) {
    if (::read(connection, &byte, 1) != 1) return;
  }
  std::istringstream(request.text) >> request.method >> request.path;
  {
    const std::scoped_lock lock(mutex_);
    requests_.push_back(request);
  }
  const Reply reply = answer_(request);
  std::string text = fmt::format("HTTP/1.1 {} -\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n", reply.status,
                                 reply.body.size(), reply.headers);
  if (request.method != "HEAD") text += reply.body.substr(0, reply.body.size() - reply.withheld);
  ::send(connection, text.data(), text.size(), MSG_NOSIGNAL);
}

}  // namespace ladon::test
