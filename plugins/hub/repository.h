#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "plugins/hub/http.h"
#include "plugins/hub/settings.h"

namespace ladon::hub {

enum class RepositoryKind : std::uint8_t { model, dataset };

/// One revision of a model on the Hugging Face hub, read through the cache that huggingface_hub keeps:
///
///     models--OWNER--NAME/blobs/ETAG              a file's content
///     models--OWNER--NAME/snapshots/COMMIT/FILE   a link to its blob
///     models--OWNER--NAME/refs/REVISION           the commit that a branch or tag was last seen at
///     models--OWNER--NAME/.no_exist/COMMIT/FILE   an empty mark for a file that the commit lacks
///
/// All files come from one commit. When the hub gives no usable answer, only the cache is used. A data set is read
/// in the same way, from datasets--OWNER--NAME.
class Repository {
 public:
  /// Whether `name` is of the form NAME or OWNER/NAME.
  static bool is_valid_name(std::string_view name);

  Repository(Settings settings, std::string name, std::string revision, RepositoryKind kind = RepositoryKind::model);

  /// The file's place in the cache, after downloading it if need be. Empty if neither the hub nor the cache has it.
  /// Throws http::TransientFailure if the hub stays busy.
  std::optional<std::filesystem::path> find(const std::string& file);
  /// Whether the cache has the file, or knows that the repository lacks it.
  bool is_known(const std::string& file) const;
  bool is_offline() const { return !why_offline_.empty(); }
  /// Why `find` did not find `file`, as a sentence.
  std::string explain_absence(const std::string& file) const;

 private:
  http::Request request(const std::string& file, std::chrono::seconds timeout) const;
  std::filesystem::path snapshot_file(const std::string& file) const;
  std::filesystem::path absence_marker(const std::string& commit, const std::string& file) const;
  std::string cached_commit() const;
  http::Response head(const std::string& file) const;
  std::optional<http::Response> ask_about(const std::string& file);
  void go_offline(std::string why);
  void pin(const std::string& commit);
  void fetch(const std::string& file, const http::Response& about);

  Settings settings_;
  std::string name_;
  std::string revision_;
  RepositoryKind kind_;
  std::filesystem::path folder_;
  std::string commit_;       // Empty until it is known.
  std::string why_offline_;  // Empty while the hub is asked.
  bool is_filling_cache_ = false;
};

}  // namespace ladon::hub
