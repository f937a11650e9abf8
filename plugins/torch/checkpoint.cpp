#include <future>
#include <sstream>

#include <fmt/format.h>

#include <ladon/codec.h>
#include <ladon/files.h>
#include <ladon/formats.h>
#include <ladon/torch/checkpoint.h>

#include "plugins/digest/digest.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using Checksums = std::map<std::string, std::string>;

constexpr int format_version = 1;
constexpr const char* state_file = "state.json";
constexpr const char* checksum_file = "SHA256SUMS";

std::string part_file(std::string_view part) { return fmt::format("{}.safetensors", part); }

DamagedCheckpoint damaged(const fs::path& folder, std::string_view why) {
  return DamagedCheckpoint(fmt::format("the checkpoint {} is damaged: {}", folder.string(), why));
}

// Sharing is safe because no checkpoint's file is ever changed in place.
void link_or_copy(const fs::path& from, const fs::path& to) {
  std::error_code no_link;
  fs::create_hard_link(from, to, no_link);
  if (no_link) fs::copy_file(from, to);
}

// A line is the digest, two spaces and a file's name. The line for state.json comes last, so a truncated list
// is recognised by lacking it.
void write_checksums(const fs::path& folder, const Checksums& checksums, std::string_view state) {
  std::string text;
  for (const auto& [name, digest] : checksums) text += fmt::format("{}  {}\n", digest, name);
  write_file(folder / checksum_file, fmt::format("{}{}  {}\n", text, sha256(state), state_file));
}

Checksums read_checksums(const fs::path& folder) {
  constexpr std::size_t digits = 64;
  if (!fs::is_regular_file(folder / checksum_file)) throw damaged(folder, "SHA256SUMS is absent");
  Checksums checksums;
  std::istringstream lines(read_file(folder / checksum_file));
  for (std::string line; std::getline(lines, line);) {
    if (line.find("  ") != digits || line.find('/') != line.npos) throw damaged(folder, "SHA256SUMS is malformed");
    checksums[line.substr(digits + 2)] = line.substr(0, digits);
  }
  if (!checksums.contains(state_file)) throw damaged(folder, "SHA256SUMS is cut short");
  return checksums;
}

// The version is checked before the checksums, because a newer format may store those in another way.
void refuse_newer_format(const fs::path& folder) {
  int version = 0;
  try {
    version = Config(load(folder / state_file)).get<int>("format");
  } catch (const Error&) {
    return;  // The checksums will say what is wrong.
  }
  if (version <= format_version) return;
  throw Error(Diagnostic{.message = fmt::format("the checkpoint {} has format {}, and this ladon reads up to {}",
                                                folder.string(), version, format_version),
                         .notes = {"a newer ladon wrote it; use that one"}});
}

}  // namespace

void Checkpoint::write(const fs::path& folder, const Map& state, const Parts& parts, const Files& files) {
  fs::create_directories(folder.parent_path());
  write_folder(folder, [&](const fs::path& draft) {
    Checksums checksums;
    std::map<std::string, std::future<std::string>> hashing;  // A file is hashed while the next is written.
    for (const auto& [part, content] : parts) {
      const std::string name = part_file(part);
      if (const auto* tensors = std::get_if<Tensors>(&content)) {
        write_safetensors(draft / name, *tensors);
        hashing[name] = std::async(std::launch::async, sha256_of_file, draft / name);
      } else {
        const auto& source = std::get<fs::path>(content);
        link_or_copy(source, draft / name);
        checksums[name] = read_checksums(source.parent_path()).at(source.filename());
      }
    }
    for (const auto& [name, content] : files) {
      write_file(draft / name, content);
      checksums[name] = sha256(content);
    }
    for (auto& [name, digest] : hashing) checksums[name] = digest.get();

    const std::string text = to_json(Map{{"format", format_version}, {"state", state}});
    write_file(draft / state_file, text);
    write_checksums(draft, checksums, text);
  });
}

Checkpoint::Checkpoint(fs::path folder) : folder_(std::move(folder)) {
  if (!fs::exists(folder_ / state_file) && !fs::exists(folder_ / checksum_file)) {
    const char* why = fs::is_directory(folder_) ? "it has no state.json" : "there is no such folder";
    throw DamagedCheckpoint(Diagnostic{.message = fmt::format("{} is not a checkpoint: {}", folder_.string(), why),
                                       .notes = {"a checkpoint is a folder such as RUN/checkpoints/best"}});
  }
  refuse_newer_format(folder_);
  checksums_ = read_checksums(folder_);
  verify(state_file);
  state_ = Config(load(folder_ / state_file))["state"];
}

void Checkpoint::verify(const std::string& name) const {
  if (!fs::is_regular_file(folder_ / name)) throw damaged(folder_, name + " is absent");
  if (sha256_of_file(folder_ / name) != checksums_.at(name)) {
    throw damaged(folder_, name + " does not match its checksum");
  }
}

void Checkpoint::verify() const {
  for (const auto& [name, digest] : checksums_) verify(name);
}

void Checkpoint::copy_to(const fs::path& folder) const {
  write_folder(folder, [&](const fs::path& draft) {
    for (const auto& [name, digest] : checksums_) link_or_copy(folder_ / name, draft / name);
    link_or_copy(folder_ / checksum_file, draft / checksum_file);
  });
}

fs::path Checkpoint::file(std::string_view part) const { return folder_ / part_file(part); }

}  // namespace ladon
