#include "core/job/identity/code_record.h"

#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ladon/error.h>
#include <ladon/files.h>

#include "core/process/clock.h"
#include "core/process/descriptor.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr const char* versions_file = "versions.json";

std::string short_commit(const CodeVersion& version) { return text::printable(version.commit.substr(0, 12)); }

std::string spell_version(const CodeVersion& version) {
  return "commit " + short_commit(version) + (version.changed.empty() ? "" : " with uncommitted changes");
}

/// The files whose uncommitted changes differ, as far as the two versions list them.
std::string differing_files(const CodeVersion& one, const CodeVersion& other) {
  constexpr std::size_t most_named = 5;
  std::set<std::string> all;
  for (const auto& [from, to] : {std::pair(&one, &other), std::pair(&other, &one)}) {
    for (const auto& [name, hash] : from->changed) {
      if (!to->changed.contains(name) || to->changed.at(name) != hash) all.insert(text::printable(name));
    }
  }
  if (all.empty()) return "many files";
  std::vector<std::string> names(all.begin(), all.end());
  if (names.size() <= most_named) return text::join(names, ", ");
  names.resize(most_named);
  return text::join(names, ", ") + " and more";
}

}  // namespace

CodeRecord::CodeRecord(fs::path folder) : folder_(std::move(folder)) {
  if (std::error_code ignored; !fs::exists(folder_ / versions_file, ignored)) return;
  try {
    for (const nlohmann::json& item : nlohmann::json::parse(read_file(folder_ / versions_file))) {
      entries_.push_back(
          {item.at("since"), {item.at("commit"), item.at("digest"), item.at("problem"), item.at("changed")}});
    }
  } catch (const std::exception&) {
    entries_.clear();
  }
}

std::optional<CodeVersion> CodeRecord::at(double time) const {
  std::optional<CodeVersion> found;
  for (const Entry& entry : entries_) {
    if (entry.since <= time) found = entry.version;
  }
  return found;
}

std::optional<CodeVersion> CodeRecord::latest() const {
  return entries_.empty() ? std::nullopt : std::optional(entries_.back().version);
}

CodeRecord::Report CodeRecord::add_present(const fs::path& working_folder, const std::optional<CodeVersion>& earlier) {
  const std::optional<Checkout> found = Checkout::read(working_folder);
  if (!found && !earlier) return {};
  const Checkout checkout = found.value_or(Checkout{{.problem = "the working folder is in no git checkout"}});
  const CodeVersion& version = checkout.version;
  Report report{.change = earlier ? compare_code(*earlier, version) : ""};
  report.is_change_certain = !report.change.empty() && !earlier->digest.empty() && !version.digest.empty();
  try {
    const std::optional<CodeVersion> last = latest();
    if (!last || last->commit != version.commit || last->digest != version.digest) add(checkout);
  } catch (const std::exception& error) {
    report.summary = fmt::format("The code is not recorded: {}", error.what());
    return report;
  }

  if (version.commit.empty()) {
    report.summary = "The code is not recorded: " + version.problem;
  } else if (version.digest.empty()) {
    report.summary = fmt::format("Code: commit {}; uncommitted changes are not recorded: {}", short_commit(version),
                                 version.problem);
  } else {
    report.summary = "Code: " + spell_version(version);
    if (!checkout.patch.empty()) report.summary += ", kept in " + patch_file().string();
    if (const std::size_t count = checkout.files_left_out; count > 0)
      report.summary += fmt::format(" but for {} binary or large file{}", count, count == 1 ? "" : "s");
  }
  return report;
}

fs::path CodeRecord::patch_file() const { return folder_ / fmt::format("{}.patch", entries_.size()); }

void CodeRecord::add(const Checkout& checkout) {
  entries_.push_back({seconds_since_epoch(), checkout.version});
  fs::create_directories(folder_);
  if (checkout.patch.empty()) {
    fs::remove(patch_file());  // A start that was taken back may have left one.
  } else {
    replace_file(patch_file(), checkout.patch, Readers::owner);
  }
  nlohmann::json items;
  for (const auto& [since, version] : entries_) {
    items.push_back({{"since", since},
                     {"commit", version.commit},
                     {"digest", version.digest},
                     {"problem", version.problem},
                     {"changed", version.changed}});
  }
  replace_file(folder_ / versions_file, items.dump(2) + '\n', Readers::owner);
}

std::string compare_code(const CodeVersion& one, const CodeVersion& other) {
  if (one.digest.empty() || other.digest.empty())
    return fmt::format("may differ ({})", text::printable(other.digest.empty() ? other.problem : one.problem));
  if (one.digest == other.digest) return "";
  if (one.commit != other.commit)
    return fmt::format("differs ({} against {})", spell_version(one), spell_version(other));
  return fmt::format("differs (uncommitted changes to {})", differing_files(one, other));
}

}  // namespace ladon
