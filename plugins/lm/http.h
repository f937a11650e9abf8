#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace ladon::lm::http {

// Both calls throw Error when no whole answer arrives. They honour the usual variables for proxies and CA bundles.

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

/// Follows redirects within the same server, and returns any other redirect as it is.
Response head(Request request);

/// Follows all redirects, and hands the body to `receive` piece by piece. A status of 400 or more is an Error.
void get(const Request& request, const std::function<void(std::string_view)>& receive);

}  // namespace ladon::lm::http
