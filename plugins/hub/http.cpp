#include "plugins/hub/http.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <memory>
#include <thread>

#include <curl/curl.h>
#include <fmt/format.h>

#include <ladon/error.h>
#include <ladon/log.h>

#include "core/text/text.h"

namespace ladon::hub::http {
namespace {

constexpr long most_redirects = 10;
constexpr std::chrono::seconds longest_timeout = std::chrono::hours(24);  // libcurl rejects very long time-outs.

template <class T>
bool is_among(T value, std::initializer_list<T> values) {
  return std::ranges::find(values, value) != values.end();
}

/// The pause that the server asks for, from `Retry-After: 30`, or from the hub's `RateLimit: "resolvers";r=0;t=30`.
std::chrono::seconds asked_pause(const Response& response) {
  constexpr unsigned longest = 600;
  std::optional<unsigned> seconds = text::parse<unsigned>(response.header("retry-after"));
  for (const std::string& part : text::split(response.header("ratelimit"), ';')) {
    if (const std::string_view field = text::trim(part); !seconds && field.starts_with("t="))
      seconds = text::parse<unsigned>(field.substr(2));
  }
  return std::chrono::seconds(std::min(seconds.value_or(0), longest));
}

/// A libcurl that was copied into an installation still looks for certificates in the prefix that it came from.
const char* system_certificates() {
  const char* own = curl_version_info(CURLVERSION_NOW)->cainfo;
  if (own == nullptr || std::filesystem::exists(own)) return nullptr;
  for (const char* bundle :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (std::filesystem::exists(bundle)) return bundle;
  }
  return nullptr;
}

class Transfer {
 public:
  explicit Transfer(const Request& request) {
    if (!curl_) throw Error("libcurl did not start");
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "ladon");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_ERRORBUFFER, reason_.data());

    const auto timeout = static_cast<long>(std::min(request.timeout, longest_timeout).count());
    set(CURLOPT_CONNECTTIMEOUT, timeout);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, timeout);

    if (!request.bearer_token.empty()) {  // libcurl withholds credentials when a redirect leaves the server.
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, request.bearer_token.c_str());
    }
    if (const char* bundle = system_certificates()) set(CURLOPT_CAINFO, bundle);
    for (const char* name : {"CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"}) {  // The last one set wins.
      set_from_environment(CURLOPT_CAINFO, name);
    }
    set_from_environment(CURLOPT_CAPATH, "SSL_CERT_DIR");
  }

  template <class T>
  void set(CURLoption option, T value) {
    const CURLcode result = curl_easy_setopt(curl_.get(), option, value);
    if (result != CURLE_OK) throw Error(curl_easy_strerror(result));
  }

  void receive_with(std::function<void(std::string_view)> receive) {
    receive_ = std::move(receive);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_WRITEFUNCTION, &Transfer::on_data);
  }

  /// A failure to connect is transient only if the server `has_answered` an earlier request.
  Response perform(bool has_answered) {
    const CURLcode result = curl_easy_perform(curl_.get());
    if (failure_) std::rethrow_exception(failure_);

    Response response;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &response.status);
    for (curl_header* header = nullptr; (header = curl_easy_nextheader(curl_.get(), CURLH_HEADER, -1, header));)
      response.headers[text::lower(header->name)] = header->value;
    if (is_among(response.status, {408L, 429L, 500L, 502L, 503L, 504L}))
      throw TransientFailure(fmt::format("the server answered with status {}", response.status), asked_pause(response));
    if (result == CURLE_OK) return response;

    std::string reason = reason_[0] != '\0' ? reason_.data() : curl_easy_strerror(result);
    if (result == CURLE_RANGE_ERROR) throw CannotResume(std::move(reason));
    if (is_among(result, {CURLE_OPERATION_TIMEDOUT, CURLE_PARTIAL_FILE, CURLE_GOT_NOTHING, CURLE_RECV_ERROR,
                          CURLE_SEND_ERROR, CURLE_HTTP2, CURLE_HTTP2_STREAM}) ||
        (has_answered &&
         is_among(result, {CURLE_COULDNT_CONNECT, CURLE_COULDNT_RESOLVE_HOST, CURLE_SSL_CONNECT_ERROR})))
      throw TransientFailure(std::move(reason));
    throw Error(std::move(reason));
  }

  /// Where the answer redirects to, as an absolute URL; empty if it does not.
  std::string redirect() const {
    const char* url = nullptr;
    curl_easy_getinfo(curl_.get(), CURLINFO_REDIRECT_URL, &url);
    return url != nullptr ? url : "";
  }

 private:
  void set_from_environment(CURLoption option, const char* name) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') set(option, value);
  }

  // An exception must not cross libcurl's C frames, so it waits in failure_.
  static std::size_t on_data(char* data, std::size_t, std::size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    try {
      transfer.receive_({data, size});
      return size;
    } catch (...) {
      transfer.failure_ = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }

  std::array<char, CURL_ERROR_SIZE> reason_{};
  std::function<void(std::string_view)> receive_;
  std::exception_ptr failure_;
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
};

// "https://host:port/"
std::string server_of(const std::string& url) { return url.substr(0, url.find('/', url.find("//") + 2)) + '/'; }

}  // namespace

std::string Response::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

bool Retries::wait_after(const TransientFailure& failure, std::string_view what) {
  constexpr int most = 5;
  if (used_ == most) return false;
  const auto pause = std::max<std::chrono::milliseconds>(first_pause_ * (1 << std::min(used_++, 3)), failure.pause);
  log::warn(fmt::format("{}: {}; try {} of {} follows in {} s", what, failure.what(), used_ + 1, most + 1,
                        std::chrono::duration<double>(pause).count()));
  std::this_thread::sleep_for(pause);
  return true;
}

Response head(Request request, const std::string& wanted_header) {
  for (long hops = 0; hops <= most_redirects; ++hops) {
    Transfer transfer(request);
    transfer.set(CURLOPT_NOBODY, 1L);
    Response response = transfer.perform(/*has_answered=*/false);
    const std::string next = transfer.redirect();
    const bool leaves = !next.starts_with(server_of(request.url));
    if (next.empty() || (leaves && response.headers.contains(wanted_header))) return response;
    if (leaves) request.bearer_token.clear();
    request.url = next;
  }
  throw Error("too many redirects");
}

void get(const Request& request, std::uint64_t first, const std::function<void(std::string_view)>& receive) {
  Transfer transfer(request);
  transfer.set(CURLOPT_FOLLOWLOCATION, 1L);
  transfer.set(CURLOPT_MAXREDIRS, most_redirects);
  transfer.set(CURLOPT_FAILONERROR, 1L);
  transfer.set(CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(first));
  transfer.receive_with(receive);
  transfer.perform(/*has_answered=*/true);
}

std::string escape(const std::string& part) {
  const std::unique_ptr<char, decltype(&curl_free)> escaped(curl_easy_escape(nullptr, part.c_str(), 0), curl_free);
  return escaped.get();
}

}  // namespace ladon::hub::http
