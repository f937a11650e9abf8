#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/group.h>
#include <ladon/torch/checkpoint.h>

namespace ladon {

/// The checkpoints of one run, in its folder `checkpoints`: `last`; `previous`, which was `last` before; numbered ones,
/// `step_N` or `iter_N`; and any others, such as `best`.
///
/// Every rank makes the same calls, and gets the same results. Only rank 0 writes files and verifies checksums. Before
/// it writes, it waits until no other rank is reading.
class RunCheckpoints {
 public:
  struct Contents {
    Map state;
    Checkpoint::Parts parts;
    Checkpoint::Files files;
  };

  RunCheckpoints(const std::filesystem::path& run_folder, Group& group)
      : root_(run_folder / "checkpoints"), group_(group) {}

  std::filesystem::path folder(std::string_view name) const { return root_ / name; }
  /// The numbered checkpoints in ascending order, then the others by name.
  std::vector<std::string> names() const;

  /// Opens and verifies the checkpoint in `folder`, which need not belong to this run.
  Checkpoint open(const std::filesystem::path& folder) const;
  /// Opens and verifies this run's checkpoint of that name, if there is one.
  std::optional<Checkpoint> find(std::string_view name) const;
  /// The checkpoint that the run continues from: `last`, if there is one. If it is damaged, this warns, keeps a copy as
  /// `damaged`, and replaces it with the newest sound one of `previous` and the numbered checkpoints. It throws Error
  /// if none is sound.
  std::optional<Checkpoint> recover_last() const;

  /// Writes a checkpoint, and keeps a replaced `last` as `previous`. Only rank 0 calls `contents`.
  void write(std::string_view name, const std::function<Contents()>& contents) const;
  /// Copies `last` to the checkpoint `name`, through hard links if possible.
  void keep_last_as(std::string_view name) const;
  /// Deletes all but the `kept` highest of the numbered checkpoints.
  void prune(std::size_t kept) const;

 private:
  bool is_rank_0() const { return group_.rank() == 0; }
  /// Runs `action` on rank 0 alone, and gives its result or its DamagedCheckpoint to every rank.
  std::string run_in_rank_0(const std::function<std::string()>& action) const;
  std::vector<std::string> numbered() const;
  void replace_damaged_last(const DamagedCheckpoint& damage) const;

  std::filesystem::path root_;
  Group& group_;
};

}  // namespace ladon
