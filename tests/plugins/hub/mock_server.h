#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tests/plugins/loopback.h"

namespace ladon::test {

/// An HTTP server on loopback that answers one request at a time.
class MockServer {
 public:
  struct Request {
    std::string method;
    std::string path;
    std::string text;  ///< With its headers.
  };
  struct Reply {
    int status = 200;
    std::string headers;  ///< Each line ends in CRLF.
    std::string body;
    std::size_t withheld = 0;  ///< How many of the announced bytes are never sent.
  };

  explicit MockServer(std::function<Reply(const Request&)> answer);
  MockServer(const MockServer&) = delete;
  MockServer& operator=(const MockServer&) = delete;
  ~MockServer();

  std::string url() const { return "http://127.0.0.1:" + std::to_string(listener_.port); }
  std::vector<Request> requests() const;

 private:
  void serve(int connection);

  std::function<Reply(const Request&)> answer_;
  Listener listener_ = listen_on_loopback();
  mutable std::mutex mutex_;
  std::vector<Request> requests_;
  std::thread thread_;
};

}  // namespace ladon::test
