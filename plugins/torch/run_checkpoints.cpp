#include <algorithm>

#include <boost/range/adaptor/reversed.hpp>
#include <fmt/format.h>

#include <ladon/codec.h>
#include <ladon/files.h>
#include <ladon/formats.h>
#include <ladon/log.h>
#include <ladon/torch/run_checkpoints.h>

#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view damaged_folder = "damaged";

// The N of step_N or iter_N. Other names have no number, so that a user's copy such as `paper_1` is never pruned.
std::optional<std::uint64_t> number_in(std::string_view name) {
  if (!name.starts_with("step_") && !name.starts_with("iter_")) return std::nullopt;
  return text::parse<std::uint64_t>(name.substr(name.find('_') + 1));
}

std::vector<std::string> list_checkpoints(const fs::path& root) {
  std::vector<std::string> names;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(root, absent)) {
    const std::string name = entry.path().filename();
    if (entry.is_directory() && !name.starts_with('.') && name != damaged_folder) names.push_back(name);
  }
  std::ranges::sort(names, {},
                    [](const std::string& name) { return std::tuple(!number_in(name), number_in(name), name); });
  return names;
}

// A job that died within write_folder or prune has left a hidden folder, which may be as large as a checkpoint.
void clear_up_after_crash(const fs::path& root) {
  std::error_code absent;
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(root, absent), {})) {
    if (!entry.filename().string().starts_with('.')) continue;
    if (entry.extension() == ".old") recover_folder(root / entry.stem().string().substr(1));
    if (entry.extension() == ".old" || entry.extension() == ".partial") fs::remove_all(entry);
  }
}

Checkpoint verified(const fs::path& folder) {
  Checkpoint checkpoint(folder);
  checkpoint.verify();
  return checkpoint;
}

}  // namespace

std::string RunCheckpoints::run_in_rank_0(const std::function<std::string()>& action) const {
  // Only a damaged checkpoint is an outcome that callers act on. Any other failure ends the job from rank 0.
  std::string outcome;
  try {
    if (is_rank_0()) outcome = "+" + action();
  } catch (const DamagedCheckpoint& damage) {
    group_.broadcast("-" + damage.diagnostic().message);
    throw;
  }
  outcome = group_.broadcast(std::move(outcome));
  if (outcome.starts_with('-')) throw DamagedCheckpoint(outcome.substr(1));
  return outcome.substr(1);
}

std::vector<std::string> RunCheckpoints::names() const {
  const auto list = [&] { return to_json(Codec<std::vector<std::string>>::write(list_checkpoints(root_))); };
  std::vector<std::string> names;
  const Value shared = parse_json(run_in_rank_0(list));
  for (const Value& name : shared.list()) names.push_back(name.string());
  return names;
}

std::vector<std::string> RunCheckpoints::numbered() const {
  std::vector<std::string> names = list_checkpoints(root_);
  std::erase_if(names, [](const std::string& name) { return !number_in(name); });
  return names;
}

Checkpoint RunCheckpoints::open(const fs::path& folder) const {
  run_in_rank_0([&] { return verified(folder).folder(); });
  return Checkpoint(folder);
}

std::optional<Checkpoint> RunCheckpoints::find(std::string_view name) const {
  if (run_in_rank_0([&] { return recover_folder(folder(name)) ? "present" : ""; }).empty()) return std::nullopt;
  return open(folder(name));
}

std::optional<Checkpoint> RunCheckpoints::recover_last() const {
  const auto recover = [&] {
    clear_up_after_crash(root_);
    if (!fs::exists(folder("last"))) return "";
    try {
      verified(folder("last"));
    } catch (const DamagedCheckpoint& damage) {
      replace_damaged_last(damage);
    }
    return "present";
  };
  if (run_in_rank_0(recover).empty()) return std::nullopt;
  return Checkpoint(folder("last"));
}

void RunCheckpoints::replace_damaged_last(const DamagedCheckpoint& damage) const {
  log::warn(damage.diagnostic().message);
  std::vector<std::string> candidates = numbered();
  if (fs::exists(folder("previous"))) candidates.emplace_back("previous");
  for (const std::string& name : boost::adaptors::reverse(candidates)) {
    try {
      const Checkpoint sound = verified(folder(name));
      // Copied and not renamed, since a run folder without `last` would start afresh.
      write_folder(folder(damaged_folder), [&](const fs::path& draft) { fs::copy(folder("last"), draft); });
      sound.copy_to(folder("last"));
      log::warn(fmt::format("Using checkpoints/{} instead; the damaged files are in checkpoints/damaged", name));
      return;
    } catch (const DamagedCheckpoint& also) {
      log::warn(also.diagnostic().message);
    }
  }
  throw Error(Diagnostic{.message = damage.diagnostic().message,
                         .notes = {"no earlier checkpoint is sound",
                                   "to start afresh, delete checkpoints/last or choose another folder"}});
}

void RunCheckpoints::write(std::string_view name, const std::function<Contents()>& contents) const {
  group_.barrier();
  if (!is_rank_0()) return;
  const Contents written = contents();
  if (name == "last" && fs::exists(folder("last"))) {
    try {
      Checkpoint(folder("last")).copy_to(folder("previous"));
    } catch (const std::exception& error) {  // The new checkpoint is still worth writing.
      log::warn(fmt::format("checkpoints/previous is not updated: {}", error.what()));
    }
  }
  Checkpoint::write(folder(name), written.state, written.parts, written.files);
}

void RunCheckpoints::keep_last_as(std::string_view name) const {
  group_.barrier();
  if (is_rank_0()) Checkpoint(folder("last")).copy_to(folder(name));
}

void RunCheckpoints::prune(std::size_t kept) const {
  if (!is_rank_0()) return;
  const std::vector<std::string> names = numbered();
  // Each is renamed before it is deleted, so that a crash leaves no partial checkpoint under its name.
  const fs::path doomed = folder(".pruned.partial");
  for (std::size_t i = 0; i + kept < names.size(); ++i) {
    fs::rename(folder(names[i]), doomed);
    fs::remove_all(doomed);
  }
}

}  // namespace ladon
