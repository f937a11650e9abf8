#include "plugins/launch/sbatch.h"

#include <algorithm>

#include <ladon/error.h>

#include "core/text/text.h"
#include "plugins/launch/slurm_state.h"

namespace ladon::launch {
namespace {

using Outcome = Submission::Outcome;

/// At MaxJobCount sbatch says this, and tries the same array again for two minutes.
constexpr std::string_view retry_notice = "sleeping and retrying";

/// sbatch has one exit status for all failures, so only its words tell them apart.
Outcome classify(const std::string& complaint) {
  const auto says_any = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return complaint.find(part) != std::string::npos; });
  };
  if (says_any({"GrpSubmitJobs", "MaxSubmitJobsPerAccount", "MaxSubmitJobPerAccount", retry_notice,
                "Resource temporarily unavailable"}))
    return Outcome::cluster_is_full;
  if (says_any({"MaxSubmitJob"})) return Outcome::user_at_limit;
  // This phrase covers limits on a job's size and time too. Recent releases name the limit on a line of its own.
  if (says_any({"job submit limit"}) && !says_any({"error: QOS", "error: Assoc", "error: Max"}))
    return Outcome::user_at_limit;
  return says_any({"cannot run", "Unable to contact", "timed out"}) ? Outcome::unreachable : Outcome::refused;
}

/// The array that runs `script`, or "" if SLURM lists none.
std::string find_array(const Cluster& cluster, const std::filesystem::path& script) try {
  for (const auto& [id, task] : list_array_tasks(cluster)) {
    if (task.script == script.string() && !task.has_ended()) return task.array;
  }
  return "";
} catch (const Error&) {
  return "";  // At worst a job is submitted twice, and then its second copy finds it done.
}

}  // namespace

Submission run_sbatch(const Cluster& cluster, const std::vector<std::string>& arguments,
                      const std::filesystem::path& script) {
  std::vector<std::string> words = {"sbatch", "--parsable"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  words.push_back(script);
  const ToolResult result = cluster.run(words, retry_notice);

  // The answer is ARRAY or ARRAY;CLUSTER. A site's wrapper may print lines of its own first.
  const std::vector<std::string> answer = text::split(text::split(text::trim(result.out), '\n').back(), ';');
  if (result.succeeded && text::parse<std::uint64_t>(answer[0]))
    return {.array = answer[0], .cluster = answer.size() > 1 && !cluster.name.empty() ? Cluster{answer[1]} : cluster};

  // sbatch may have got through just before it was killed.
  if (result.error.find(retry_notice) != std::string::npos) {
    if (std::string array = find_array(cluster, script); !array.empty())
      return {.array = std::move(array), .cluster = cluster};
  }
  std::string complaint(text::trim(result.error + '\n' + result.out));
  return {.outcome = classify(complaint), .complaint = std::move(complaint)};
}

}  // namespace ladon::launch
