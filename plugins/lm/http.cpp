#include "plugins/lm/http.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <exception>
#include <memory>

#include <curl/curl.h>

#include <ladon/error.h>

namespace ladon::lm::http {
namespace {

constexpr long most_redirects = 10;
constexpr std::chrono::seconds most_patience = std::chrono::hours(24);  // libcurl rejects very long time-outs.

class Transfer {
 public:
  explicit Transfer(const Request& request) {
    if (!curl_) throw Error("libcurl did not start");
    set(CURLOPT_URL, request.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "ladon");
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_ERRORBUFFER, reason_.data());

    const auto patience = static_cast<long>(std::min(request.patience, most_patience).count());
    set(CURLOPT_CONNECTTIMEOUT, patience);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, patience);

    if (!request.bearer_token.empty()) {  // libcurl withholds credentials when a redirect leaves the server.
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, request.bearer_token.c_str());
    }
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

  Response perform() {
    const CURLcode result = curl_easy_perform(curl_.get());
    if (failure_) std::rethrow_exception(failure_);
    if (result != CURLE_OK) throw Error(reason_[0] != '\0' ? reason_.data() : curl_easy_strerror(result));

    Response response;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &response.status);
    for (curl_header* header = nullptr; (header = curl_easy_nextheader(curl_.get(), CURLH_HEADER, -1, header));) {
      std::string name = header->name;
      std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
      response.headers[name] = header->value;
    }
    return response;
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

Response head(Request request) {
  for (long hops = 0; hops <= most_redirects; ++hops) {
    Transfer transfer(request);
    transfer.set(CURLOPT_NOBODY, 1L);
    Response response = transfer.perform();
    if (!transfer.redirect().starts_with(server_of(request.url))) return response;
    request.url = transfer.redirect();
  }
  throw Error("too many redirects");
}

void get(const Request& request, const std::function<void(std::string_view)>& receive) {
  Transfer transfer(request);
  transfer.set(CURLOPT_FOLLOWLOCATION, 1L);
  transfer.set(CURLOPT_MAXREDIRS, most_redirects);
  transfer.set(CURLOPT_FAILONERROR, 1L);
  transfer.receive_with(receive);
  transfer.perform();
}

}  // namespace ladon::lm::http
