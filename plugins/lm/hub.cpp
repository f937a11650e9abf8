#include "plugins/lm/hub.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>

#include <fmt/format.h>

#include <ladon/error.h>
#include <ladon/files.h>
#include <ladon/log.h>

#include "plugins/lm/download.h"

namespace ladon::lm {
namespace {

namespace fs = std::filesystem;

// The first of the variables that is set and not empty.
std::optional<std::string> variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return std::nullopt;
}

fs::path path_variable(std::initializer_list<const char*> names, const fs::path& fallback) {
  const std::string path = variable(names).value_or(fallback.string());
  return path.starts_with("~/") ? variable({"HOME"}).value_or(".") + path.substr(1) : path;
}

std::optional<std::uint64_t> whole_number(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  return failure == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

std::chrono::seconds seconds_variable(const char* name, std::chrono::seconds fallback) {
  const std::string text = variable({name}).value_or("0");
  const std::optional<std::uint64_t> seconds = whole_number(text);
  if (!seconds) throw Error(fmt::format("{} must be a whole number of seconds, found '{}'", name, text));
  return *seconds == 0 ? fallback : std::chrono::seconds(std::min<std::uint64_t>(*seconds, INT32_MAX));
}

std::string without_spaces(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return text;
}

std::string with_slashes_as(std::string text, std::string_view replacement) {
  for (std::size_t at = 0; (at = text.find('/', at)) != std::string::npos;) text.replace(at, 1, replacement);
  return text;
}

// Names from configs and from the server become parts of paths and URLs, and must stay one part each.
bool is_plain_name(std::string_view name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  return !name.empty() && name.front() != '.' && std::ranges::all_of(name, is_plain);
}

bool is_plain_path(const fs::path& path) {
  return !path.empty() && std::ranges::all_of(path, [](const fs::path& part) { return is_plain_name(part.string()); });
}

bool is_commit(std::string_view text) {
  return text.size() == 40 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

const char* noun(HubKind kind) { return kind == HubKind::model ? "model" : "data set"; }

std::string describe_refusal(const HubSettings& settings, HubKind kind, long status) {
  const bool denied = status == 401 || status == 403;
  return fmt::format(
      "{} answered with status {}{}", settings.endpoint, status,
      denied ? fmt::format(": the {} does not exist, or it needs an HF_TOKEN with access", noun(kind)) : "");
}

// A large file is a redirect to another server, and the `x-linked` headers speak of what lies there.
Announced announcement(const std::string& file, const http::Response& about) {
  std::string etag = about.header(about.headers.contains("x-linked-etag") ? "x-linked-etag" : "etag");
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  if (!is_plain_name(etag)) throw Error(fmt::format("the hub gave no usable ETag for {}", file));
  std::optional<std::uint64_t> size = whole_number(about.header("x-linked-size"));
  if (!size && about.status < 300) size = whole_number(about.header("content-length"));
  return {file, etag, size};
}

}  // namespace

HubSettings HubSettings::from_environment() {
  HubSettings settings;
  settings.endpoint = variable({"HF_ENDPOINT"}).value_or(settings.endpoint);
  while (settings.endpoint.ends_with('/')) settings.endpoint.pop_back();

  const fs::path home = path_variable({"HF_HOME"}, path_variable({"XDG_CACHE_HOME"}, "~/.cache") / "huggingface");
  settings.cache = path_variable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, home / "hub");

  std::optional<std::string> token = variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  const fs::path token_file = path_variable({"HF_TOKEN_PATH"}, home / "token");
  if (!token && fs::is_regular_file(token_file)) token = read_file(token_file);
  settings.token = without_spaces(token.value_or(""));

  std::string offline = variable({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}).value_or("");
  std::ranges::transform(offline, offline.begin(), [](unsigned char letter) { return std::tolower(letter); });
  settings.offline = offline == "1" || offline == "on" || offline == "yes" || offline == "true";

  settings.metadata_patience = seconds_variable("HF_HUB_ETAG_TIMEOUT", settings.metadata_patience);
  settings.download_patience = seconds_variable("HF_HUB_DOWNLOAD_TIMEOUT", settings.download_patience);
  return settings;
}

bool HubModel::is_valid_name(std::string_view name) { return is_plain_path(name) && std::ranges::count(name, '/') < 2; }

HubModel::HubModel(HubSettings settings, std::string name, std::string revision, HubKind kind)
    : settings_(std::move(settings)),
      name_(std::move(name)),
      revision_(std::move(revision)),
      kind_(kind),
      folder_(settings_.cache / ((kind == HubKind::model ? "models--" : "datasets--") + with_slashes_as(name_, "--"))) {
  if (!is_plain_path(revision_)) throw Error(fmt::format("'{}' is not a branch, a tag or a commit", revision_));
  if (is_commit(revision_)) commit_ = revision_;
  if (settings_.offline) go_offline("HF_HUB_OFFLINE is set");
}

std::optional<fs::path> HubModel::find(const std::string& file) {
  if (!is_plain_name(file)) throw Error(fmt::format("'{}' is not a plain file name", file));
  const auto is_cached = [&] { return !commit_.empty() && fs::exists(snapshot_file(file)); };
  if (!is_cached() && why_offline_.empty()) {
    if (const std::optional<http::Response> about = ask_about(file); about && !is_cached()) fetch(file, *about);
  }
  return is_cached() ? std::optional(snapshot_file(file)) : std::nullopt;
}

std::string HubModel::explain_absence(const std::string& file) const {
  if (why_offline_.empty()) return fmt::format("the hub's {} {} has no {}", noun(kind_), name_, file);
  return fmt::format("{} of {} is not in the cache {}, and {}", file, name_, settings_.cache.string(), why_offline_);
}

http::Request HubModel::request(const std::string& file, std::chrono::seconds patience) const {
  return {fmt::format("{}/{}{}/resolve/{}/{}", settings_.endpoint, kind_ == HubKind::model ? "" : "datasets/", name_,
                      with_slashes_as(revision_, "%2F"), file),
          settings_.token, patience};
}

fs::path HubModel::snapshot_file(const std::string& file) const { return folder_ / "snapshots" / commit_ / file; }

// Empty if the model has no such file, or if the hub is no help.
std::optional<http::Response> HubModel::ask_about(const std::string& file) {
  http::Response about;
  try {
    about = http::head(request(file, settings_.metadata_patience));
  } catch (const Error& error) {
    go_offline(fmt::format("{} cannot be reached: {}", settings_.endpoint, error.diagnostic().message));
    return std::nullopt;
  }
  const std::string commit = about.header("x-repo-commit");
  if (about.status == 404 && (is_commit(commit) || !commit_.empty())) return std::nullopt;
  if (about.status >= 400 || !is_commit(commit)) {
    go_offline(about.status >= 400 ? describe_refusal(settings_, kind_, about.status)
                                   : fmt::format("{} does not answer as a model hub", settings_.endpoint));
    return std::nullopt;
  }
  pin(commit);
  return about;
}

void HubModel::go_offline(std::string why) {
  // A cache that is only now being filled cannot tell a file that the model lacks from one that is still to come.
  if (is_filling_cache_) throw Error(fmt::format("the download of {} broke off: {}", name_, why));
  why_offline_ = std::move(why);
  if (const fs::path ref = folder_ / "refs" / revision_; commit_.empty() && fs::is_regular_file(ref)) {
    if (const std::string commit = without_spaces(read_file(ref)); is_commit(commit)) commit_ = commit;
  }
  if (!commit_.empty() && !settings_.offline) log::warn(fmt::format("Using the cached {}: {}", name_, why_offline_));
}

void HubModel::pin(const std::string& commit) {
  if (commit == commit_) return;
  if (!commit_.empty()) throw Error(fmt::format("{} changed on the hub while it was being read; run again", name_));
  commit_ = commit;
  const fs::path ref = folder_ / "refs" / revision_;
  if (fs::is_regular_file(ref) && read_file(ref) == commit) return;  // So a cache that is up to date may be read-only.
  fs::create_directories(ref.parent_path());
  write_file(ref, commit);
}

void HubModel::fetch(const std::string& file, const http::Response& about) {
  is_filling_cache_ = true;
  const Announced announced = announcement(file, about);
  const fs::path blob = folder_ / "blobs" / announced.etag;
  const fs::path link = snapshot_file(file);
  const fs::path lock_file = settings_.cache / ".locks" / folder_.filename() / (announced.etag + ".lock");
  for (const fs::path& path : {blob, link, lock_file}) fs::create_directories(path.parent_path());

  const FileLock lock(lock_file);  // Whoever waited here finds the work done.
  if (!fs::exists(blob)) download(request(file, settings_.download_patience), announced, blob);
  if (fs::exists(link)) return;
  fs::remove(link);  // It may dangle.
  std::error_code no_link;
  fs::create_symlink(fs::path("../../blobs") / announced.etag, link, no_link);
  if (no_link) fs::rename(blob, link);
}

}  // namespace ladon::lm
