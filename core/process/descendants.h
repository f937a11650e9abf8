#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ladon {

/// The processes that a job's command has started on this machine. They are known by a variable that they inherit, so
/// they are found also after they have lost their parent or left their group, and by a later ladon.
class Descendants {
 public:
  /// The processes of one rank of the job in `folder`, or of all its ranks.
  Descendants(const std::filesystem::path& folder, std::optional<int> rank);

  /// The variable that marks them, as NAME=VALUE, for the command's environment.
  const std::string& mark() const { return mark_; }

  std::vector<pid_t> find() const;
  /// Kills them and waits until they are gone.
  void end() const;

 private:
  std::string mark_;
  bool is_one_rank_;
};

}  // namespace ladon
