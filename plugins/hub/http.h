#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include <ladon/error.h>

namespace ladon::lm::http {

// Both calls throw Error when no whole answer arrives. They honour the usual variables for proxies and CA bundles.

/// The server is busy, or the connection broke. Another try may succeed.
class PassingFailure : public Error {
 public:
  explicit PassingFailure(std::string why, std::chrono::seconds asked_pause = {})
      : Error(std::move(why)), pause(asked_pause) {}

  std::chrono::seconds pause;  ///< What the server has asked for, or 0.
};

/// The server sends a file only from its first byte.
class CannotResume : public Error {
 public:
  using Error::Error;
};

/// As in huggingface_hub: five more tries, with pauses that double to at most eight times the first.
class Retries {
 public:
  explicit Retries(std::chrono::milliseconds first_pause) : first_pause_(first_pause) {}

  /// Warns and sleeps. Returns false instead if the tries are used up.
  bool wait_after(const PassingFailure& failure, std::string_view what);
  /// After progress.
  void reset() { used_ = 0; }

 private:
  std::chrono::milliseconds first_pause_;
  int used_ = 0;
};

struct Request {
  std::string url;
  std::string bearer_token;       ///< Goes to the URL's own scheme, host and port, and to no other.
  std::chrono::seconds patience;  ///< How long the server may stay silent.
};

struct Response {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< By lower-case name.

  /// Empty if the header is absent.
  std::string header(const std::string& name) const;
};

/// Follows redirects, but not one to another server that already has the header `enough`. Any status that another try
/// would not change is returned.
Response head(Request request, const std::string& enough);

/// Follows all redirects, and hands the body from the byte `first` on to `receive`, piece by piece. A status of 400 or
/// more is an Error.
void get(const Request& request, std::uint64_t first, const std::function<void(std::string_view)>& receive);

/// The text as one part of a URL's path.
std::string escape(const std::string& part);

}  // namespace ladon::lm::http
