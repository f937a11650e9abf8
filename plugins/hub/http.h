#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include <ladon/error.h>

namespace ladon::hub::http {

// `head` and `get` throw Error when no whole answer arrives. They honour the usual variables for proxies and CA
// bundles.

/// The server is busy, or the connection broke. Another try may succeed.
class TransientFailure : public Error {
 public:
  explicit TransientFailure(std::string why, std::chrono::seconds asked_pause = {})
      : Error(std::move(why)), pause(asked_pause) {}

  std::chrono::seconds pause;  ///< How long the server asked us to wait, or 0.
};

/// The server cannot send a file from the middle.
class CannotResume : public Error {
 public:
  using Error::Error;
};

/// As in huggingface_hub: five more tries, with pauses that double to at most eight times the first.
class Retries {
 public:
  explicit Retries(std::chrono::milliseconds first_pause) : first_pause_(first_pause) {}

  /// Warns and sleeps. Returns false instead if the tries are used up.
  bool wait_after(const TransientFailure& failure, std::string_view what);
  /// Gives all tries back, for a transfer that has made progress.
  void reset() { used_ = 0; }

 private:
  std::chrono::milliseconds first_pause_;
  int used_ = 0;
};

struct Request {
  std::string url;
  std::string bearer_token;      ///< Goes to the URL's own scheme, host and port, and to no other.
  std::chrono::seconds timeout;  ///< How long the server may stay silent.
};

struct Response {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< By lower-case name.

  /// Empty if the header is absent.
  std::string header(const std::string& name) const;
};

/// Sends a HEAD request and follows its redirects. It stops at a redirect to another server if that answer has the
/// header `wanted_header`. A status that another try may change is thrown as TransientFailure, and any other is
/// returned.
Response head(Request request, const std::string& wanted_header);

/// Follows all redirects, and passes the body to `receive` in pieces, starting at the byte `first`. A status of 400 or
/// more is an Error.
void get(const Request& request, std::uint64_t first, const std::function<void(std::string_view)>& receive);

/// Percent-encodes `part`, so that it stays one part of a URL's path.
std::string escape(const std::string& part);

}  // namespace ladon::hub::http
