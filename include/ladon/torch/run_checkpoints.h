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
/// Every rank makes the same calls, and gets the same results. Only rank 0 writes, and compares files with their
/// checksums. Its writes wait until no rank still reads.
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
  /// The numbered ones in ascending order, then the others by name.
  std::vector<std::string> names() const;

  /// The checkpoint in any folder, verified.
  Checkpoint open(const std::filesystem::path& folder) const;
  /// The same for one of this run's, if it is there.
  std::optional<Checkpoint> find(std::string_view name) const;
  /// Where the run continues: `last`, if it is there. A damaged one is named in the log and moved to `damaged`, and
  /// the newest sound one among `previous` and the numbered ones takes its place. It is an Error if none is sound.
  std::optional<Checkpoint> recover_last() const;

  /// Only rank 0 calls `contents`.
  void write(std::string_view name, const std::function<Contents()>& contents) const;
  /// Gives `last` a further name.
  void keep_last_as(std::string_view name) const;
  /// Deletes all but the `kept` highest of the numbered checkpoints.
  void prune(std::size_t kept) const;

 private:
  bool leads() const { return group_.rank() == 0; }
  /// Runs `action` on rank 0 alone, and gives its result or its Error to every rank.
  std::string decide(const std::function<std::string()>& action) const;
  std::vector<std::string> numbered() const;
  void replace_damaged_last(const DamagedCheckpoint& damage) const;

  std::filesystem::path root_;
  Group& group_;
};

}  // namespace ladon
