#include "plugins/hub/repository.h"

#include <algorithm>
#include <fstream>

#include <fmt/format.h>

#include <ladon/error.h>
#include <ladon/files.h>
#include <ladon/log.h>

#include "core/text/text.h"
#include "plugins/hub/download.h"

namespace ladon::hub {
namespace {

namespace fs = std::filesystem;

// Names from configs and from the server become parts of paths and URLs, and must stay one part each.
bool is_plain_name(std::string_view name) {
  const auto is_plain = [](char c) { return text::is_word(c) || text::is_one_of(c, "-.+@=,"); };
  return !name.empty() && name.front() != '.' && std::ranges::all_of(name, is_plain);
}

bool is_plain_path(const fs::path& path) {
  return !path.empty() && std::ranges::all_of(path, [](const fs::path& part) { return is_plain_name(part.string()); });
}

bool is_commit(std::string_view name) {
  return name.size() == 40 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

const char* noun(RepositoryKind kind) { return kind == RepositoryKind::model ? "model" : "data set"; }

std::string describe_refusal(const Settings& settings, RepositoryKind kind, const http::Response& about) {
  std::string why = fmt::format("{} answered with status {}", settings.endpoint, about.status);
  if (about.header("x-error-code") == "GatedRepo") {
    why += fmt::format(": the {} is gated; accept its terms on the hub, and set HF_TOKEN", noun(kind));
  } else if (about.status == 401 || about.status == 403) {
    why += fmt::format(": the {} does not exist, or it needs an HF_TOKEN with access", noun(kind));
  }
  const std::string message = text::printable(text::shorten(about.header("x-error-message"), 200));
  return message.empty() ? why : fmt::format("{} ({})", why, message);
}

// A large file is a redirect to another server, and the `x-linked` headers describe the file there.
RemoteFile remote_file_of(const std::string& file, const http::Response& about) {
  std::string etag = about.header(about.headers.contains("x-linked-etag") ? "x-linked-etag" : "etag");
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  if (!is_plain_name(etag)) throw Error(fmt::format("the hub gave no usable ETag for {}", file));
  std::optional<std::uint64_t> size = text::parse<std::uint64_t>(about.header("x-linked-size"));
  if (!size && about.status < 300) size = text::parse<std::uint64_t>(about.header("content-length"));
  return {file, etag, size};
}

}  // namespace

bool Repository::is_valid_name(std::string_view name) {
  return is_plain_path(name) && std::ranges::count(name, '/') < 2;
}

Repository::Repository(Settings settings, std::string name, std::string revision, RepositoryKind kind)
    : settings_(std::move(settings)),
      name_(std::move(name)),
      revision_(std::move(revision)),
      kind_(kind),
      folder_(settings_.cache /
              ((kind == RepositoryKind::model ? "models--" : "datasets--") + text::replace_all(name_, "/", "--"))) {
  if (!is_plain_path(revision_)) throw Error(fmt::format("'{}' is not a branch, a tag or a commit", revision_));
  if (is_commit(revision_)) commit_ = revision_;
  if (settings_.offline) go_offline("HF_HUB_OFFLINE is set");
}

std::optional<fs::path> Repository::find(const std::string& file) {
  if (!is_plain_name(file)) throw Error(fmt::format("'{}' is not a plain file name", file));
  const auto is_cached = [&] { return !commit_.empty() && fs::exists(snapshot_file(file)); };
  if ((commit_.empty() || !is_known(file)) && why_offline_.empty()) {
    if (const std::optional<http::Response> about = ask_about(file); about && !is_cached()) fetch(file, *about);
  }
  return is_cached() ? std::optional(snapshot_file(file)) : std::nullopt;
}

std::string Repository::explain_absence(const std::string& file) const {
  if (why_offline_.empty()) return fmt::format("the hub's {} {} has no {}", noun(kind_), name_, file);
  return fmt::format("{} of {} is not in the cache {}, and {}", file, name_, settings_.cache.string(), why_offline_);
}

http::Request Repository::request(const std::string& file, std::chrono::seconds timeout) const {
  return {fmt::format("{}/{}{}/resolve/{}/{}", settings_.endpoint, kind_ == RepositoryKind::model ? "" : "datasets/",
                      name_, http::escape(revision_), http::escape(file)),
          settings_.token, timeout};
}

fs::path Repository::snapshot_file(const std::string& file) const { return folder_ / "snapshots" / commit_ / file; }

fs::path Repository::absence_marker(const std::string& commit, const std::string& file) const {
  return folder_ / ".no_exist" / commit / file;
}

std::string Repository::cached_commit() const {
  const fs::path ref = folder_ / "refs" / revision_;
  if (!commit_.empty() || !fs::is_regular_file(ref)) return commit_;
  const std::string commit(text::trim(read_file(ref)));
  return is_commit(commit) ? commit : "";
}

bool Repository::is_known(const std::string& file) const {
  const std::string commit = cached_commit();
  return !commit.empty() &&
         (fs::exists(folder_ / "snapshots" / commit / file) || fs::exists(absence_marker(commit, file)));
}

// Waits for a busy hub only if the cache knows nothing of the file.
http::Response Repository::head(const std::string& file) const {
  for (http::Retries retries(settings_.first_pause);;) {
    try {
      return http::head(request(file, settings_.metadata_timeout), "x-repo-commit");
    } catch (const http::TransientFailure& failure) {
      if (is_known(file)) throw Error(failure.diagnostic());
      if (!retries.wait_after(failure, file))
        throw http::TransientFailure(
            fmt::format("cannot ask {} for {} of {}: {}", settings_.endpoint, file, name_, failure.what()));
    }
  }
}

// Returns nothing if the repository has no such file, or if the hub gives no usable answer.
std::optional<http::Response> Repository::ask_about(const std::string& file) {
  http::Response about;
  try {
    about = head(file);
  } catch (const http::TransientFailure&) {
    throw;
  } catch (const Error& error) {
    go_offline(fmt::format("{} cannot be reached: {}", settings_.endpoint, error.diagnostic().message));
    return std::nullopt;
  }
  if (about.header("x-error-code") == "RevisionNotFound")
    throw Error(fmt::format("the hub's {} {} has no revision '{}'", noun(kind_), name_, revision_));
  const std::string commit = about.header("x-repo-commit");
  if (is_commit(commit) && (about.status < 400 || about.status == 404)) pin(commit);
  if (about.status == 404 && is_commit(commit)) {  // Any other 404 may be a proxy's, or about the whole repository.
    std::error_code read_only;
    fs::create_directories(absence_marker(commit, file).parent_path(), read_only);
    const std::ofstream mark(absence_marker(commit, file));
  }
  if (about.status == 404 && !commit_.empty()) return std::nullopt;
  if (about.status < 400 && is_commit(commit)) return about;
  go_offline(about.status >= 400 ? describe_refusal(settings_, kind_, about)
                                 : fmt::format("{} does not answer as a model hub", settings_.endpoint));
  return std::nullopt;
}

void Repository::go_offline(std::string why) {
  // A cache that this object has begun to fill may lack further files, so it cannot replace the hub.
  if (is_filling_cache_) throw Error(fmt::format("the download of {} broke off: {}", name_, why));
  why_offline_ = std::move(why);
  commit_ = cached_commit();
  if (!commit_.empty() && !settings_.offline) log::warn(fmt::format("Using the cached {}: {}", name_, why_offline_));
}

void Repository::pin(const std::string& commit) {
  if (commit == commit_) return;
  if (!commit_.empty()) throw Error(fmt::format("{} changed on the hub while it was being read; run again", name_));
  const bool is_new = cached_commit() != commit;
  commit_ = commit;
  const fs::path ref = folder_ / "refs" / revision_;
  try {
    if (!is_new) return;
    fs::create_directories(ref.parent_path());
    write_file(ref, commit);
  } catch (const std::exception&) {
    if (!fs::exists(folder_ / "snapshots" / commit)) throw;  // A cache that has the files may be read-only.
  }
}

void Repository::fetch(const std::string& file, const http::Response& about) {
  is_filling_cache_ = true;
  const RemoteFile remote = remote_file_of(file, about);
  const fs::path blob = folder_ / "blobs" / remote.etag;
  const fs::path link = snapshot_file(file);
  const fs::path lock_file = settings_.cache / ".locks" / folder_.filename() / (remote.etag + ".lock");
  for (const fs::path& path : {blob, link, lock_file}) fs::create_directories(path.parent_path());

  const FileLock lock(lock_file);  // A process that waited here finds the file downloaded.
  std::error_code not_ours;        // The users of a shared cache open each other's locks.
  fs::permissions(lock_file, fs::perms::group_write, fs::perm_options::add, not_ours);
  if (!fs::exists(blob))
    download(request(file, settings_.download_timeout), remote, blob, http::Retries(settings_.first_pause));
  if (fs::exists(link)) return;
  fs::remove(link);  // It may dangle.
  std::error_code no_link;
  fs::create_symlink(fs::path("../../blobs") / remote.etag, link, no_link);
  if (no_link) fs::rename(blob, link);
}

}  // namespace ladon::hub
