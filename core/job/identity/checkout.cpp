#include "core/job/identity/checkout.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "core/job/identity/data_digest.h"
#include "core/process/program.h"
#include "core/process/this_process.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr ProgramLimits git_limits{.time = std::chrono::seconds(10), .output_bytes = 256 << 20};
constexpr std::size_t most_changed_files = 1000;

std::optional<fs::path> top_of_checkout(const fs::path& folder) {
  std::error_code ignored;
  for (fs::path top = fs::canonical(folder, ignored); !top.empty(); top = top.parent_path()) {
    if (fs::exists(top / ".git", ignored)) return top;
    if (!top.has_relative_path()) break;
  }
  return std::nullopt;
}

/// Runs git's plumbing commands in a checkout that may have come from anywhere. Its config can name programs as a file
/// monitor, hooks, filters and diff drivers, as the way to a remote for objects that a partial clone lacks, and as all
/// of these in a submodule. Each is switched off, here or by the arguments of changes_since.
class Git {
 public:
  explicit Git(const fs::path& top)
      : call_{{"git", "-C", top, "--work-tree=.", "--no-pager", "-c", "core.fsmonitor=", "-c",
               "core.hooksPath=/dev/null", "-c", "core.quotePath=false", "-c", "core.bigFileThreshold=1m"},
              {"GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1", "GIT_OPTIONAL_LOCKS=0",
               "GIT_CEILING_DIRECTORIES=" + top.parent_path().string()}} {
    // Under a git hook, say, the other GIT_* variables describe another repository.
    for (std::string& variable : this_process::environment()) {
      if (!variable.starts_with("GIT_") || variable.starts_with("GIT_CONFIG_"))
        call_.environment.push_back(std::move(variable));
    }
  }

  /// Empty if there is no commit yet.
  std::string head() const { return run({"rev-parse", "--verify", "--quiet", "HEAD^{commit}"}, '\n').front(); }

  /// Each file's name, quoted as in a patch, with the hash of its content.
  std::map<std::string, std::string> files_of(const std::string& commit) const {
    std::map<std::string, std::string> files;
    for (const std::string& line : run({"ls-tree", "-r", commit}, '\n')) {  // MODE TYPE HASH<tab>NAME
      const std::size_t tab = line.find('\t');
      if (tab != std::string::npos) files[line.substr(tab + 1)] = text::split(line.substr(0, tab), ' ').back();
    }
    return files;
  }

  /// The lines of the patch that leads from `commit` to the working files.
  std::vector<std::string> changes_since(const std::string& commit) const {
    // No option switches all filters off, so each of their settings is emptied.
    std::vector<std::string> words;
    for (const std::string& key : run({"config", "-z", "--name-only", "--get-regexp", "^filter\\."}, '\0')) {
      if (key.find('=') != std::string::npos) throw Error("git cannot switch off a filter with '=' in its name");
      if (!key.empty()) words.insert(words.end(), {"-c", key + "="});
    }
    words.insert(words.end(), {"diff-index", "--patch", "--full-index", "--no-renames", "--no-ext-diff",
                               "--no-textconv", "--ignore-submodules=dirty", "--submodule=short", commit, "--"});
    return run(words, '\n');
  }

 private:
  /// A command that has only found nothing exits with 1, and says nothing.
  std::vector<std::string> run(const std::vector<std::string>& words, char separator) const {
    ProgramCall call = call_;
    call.words.insert(call.words.end(), words.begin(), words.end());
    const auto [status, out, err] = run_within(std::move(call), git_limits);
    if (status.is_success() || (status.code == 1 && err.empty())) return text::split(out, separator);
    throw Error(err.empty() ? "git " + status.describe() : "git says: " + text::split(err, '\n').front());
  }

  ProgramCall call_;
};

/// One file's part of a patch.
struct FilePatch {
  std::string name;
  std::string text;
  std::optional<std::string> hash;  ///< Of the new content, and all zeros for none. Empty if only the mode has changed.
  bool is_binary = false;
};

/// A line of a file's content starts with a sign or a space, so it is never taken for a header.
std::vector<FilePatch> split_patch(const std::vector<std::string>& lines) {
  constexpr std::string_view header = "diff --git ";  // Then a/NAME b/NAME, each in quotes if need be.
  std::vector<FilePatch> parts;
  for (std::size_t at = 0; at + 1 < lines.size(); ++at) {
    const std::string& line = lines[at];
    if (line.starts_with(header)) {
      std::string name = line.substr(header.size(), (line.size() - header.size()) / 2);
      parts.push_back({name.erase(name.find("a/"), 2)});
    }
    if (parts.empty()) continue;
    FilePatch& part = parts.back();
    if (line.starts_with("index ")) part.hash = text::split(text::split(line, '.').back(), ' ').front();
    part.is_binary = part.is_binary || line.starts_with("Binary files ");
    part.text += line + '\n';
  }
  return parts;
}

/// Keeps whole files, the smallest first, so that the patch applies and a changed data file displaces no source.
void write_patch(const std::vector<FilePatch>& parts, Checkout& checkout) {
  constexpr std::size_t room_for_names = 16 << 10;
  std::vector<const FilePatch*> by_size;
  for (const FilePatch& part : parts) by_size.push_back(&part);
  std::ranges::stable_sort(by_size, {}, [](const FilePatch* part) { return part->text.size(); });

  std::vector<const FilePatch*> kept;
  std::size_t size = room_for_names;
  for (const FilePatch* part : by_size) {
    if (!part->is_binary && size + part->text.size() <= Checkout::most_patch_bytes) {
      size += part->text.size();
      kept.push_back(part);
      continue;
    }
    ++checkout.files_left_out;
    const std::string note = fmt::format("# Left out as binary or too large: {}\n", part->name);
    if (checkout.patch.size() + note.size() <= room_for_names) checkout.patch += note;
  }
  std::ranges::sort(kept);
  for (const FilePatch* part : kept) checkout.patch += part->text;
}

std::string as_valid_text(const std::string& bytes) { return text::printable(text::to_utf8(text::code_points(bytes))); }

}  // namespace

std::optional<Checkout> Checkout::read(const fs::path& folder) {
  const std::optional<fs::path> top = top_of_checkout(folder);
  if (!top) return std::nullopt;
  Checkout checkout;
  CodeVersion& version = checkout.version;
  try {
    const Git git(*top);
    version.commit = git.head();
    if (version.commit.empty()) return std::nullopt;
    std::map<std::string, std::string> files = git.files_of(version.commit);
    const std::vector<FilePatch> parts = split_patch(git.changes_since(version.commit));
    for (const FilePatch& part : parts) {
      if (part.hash) files[part.name] = *part.hash;
      if (version.changed.size() < most_changed_files) version.changed[as_valid_text(part.name)] = files[part.name];
    }
    std::string listing;
    for (const auto& [name, hash] : files) {
      if (hash.find_first_not_of('0') != std::string::npos) listing += fmt::format("{} {}\n", hash, name);
    }
    version.digest = text::stable_digest(listing);
    write_patch(parts, checkout);
  } catch (const Error& error) {
    version.problem = as_valid_text(error.what());
  }
  return checkout;
}

}  // namespace ladon
