#include "plugins/launch/slurm_state.h"

#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>

#include <ladon/error.h>

#include "core/text/text.h"

namespace ladon::launch {
namespace {

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// The number after `name` and its '=' in the output of `scontrol show config`.
std::optional<std::size_t> setting(std::string_view config, std::string_view name) {
  const std::size_t at = config.find(name);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = text::trim(config.substr(config.find('=', at) + 1));
  return text::parse<std::size_t>(rest.substr(0, rest.find_first_not_of("0123456789")));
}

}  // namespace

bool ArrayTask::has_ended() const {
  return was_cut_off() ||
         is_among(state, {"COMPLETED", "FAILED", "CANCELLED", "OUT_OF_MEMORY", "BOOT_FAIL", "DEADLINE", "REVOKED"});
}

bool ArrayTask::was_cut_off() const { return is_among(state, {"TIMEOUT", "PREEMPTED", "NODE_FAIL"}); }

bool ArrayTask::is_waiting() const {
  return is_among(state, {"PENDING", "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"});
}

bool ArrayTask::is_blocked() const {
  const std::string why = text::lower(reason);
  const auto says = [&](const char* part) { return why.find(part) != std::string::npos; };
  return is_waiting() && (why.starts_with("partition") || says("held") || says("perjob") || says("neversatisfied"));
}

std::map<std::string, ArrayTask> list_array_tasks(const Cluster& cluster) {
  constexpr std::size_t fields = 6;
  const ToolResult listed =
      cluster.run({"squeue", "--noheader", "--array", "--all", "--states=all", fmt::format("--user={}", getuid()),
                   "--Format=ArrayJobID:0|,ArrayTaskID:0|,State:0|,RestartCnt:0|,Reason:0|,Command:0"});
  if (!listed.succeeded) throw Error("cannot ask SLURM for its jobs: " + listed.error);
  std::map<std::string, ArrayTask> tasks;
  ArrayTask* last = nullptr;
  for (const std::string& line : text::split(listed.out, '\n')) {
    const std::vector<std::string> cells = text::split(line, '|');
    const std::optional<int> restarts = cells.size() >= fields ? text::parse<int>(cells[3]) : std::nullopt;
    if (restarts) {
      const ArrayTask task{cells[0],  cells[1], cells[2],
                           *restarts, cells[4], text::join(std::span(cells).subspan(fields - 1), "|")};
      last = &(tasks[task.id()] = task);
    } else if (last != nullptr && !line.empty() && !line.starts_with("CLUSTER: ")) {
      last->script += '\n' + line;  // A folder's name may hold a line break.
    }
  }
  return tasks;
}

std::size_t largest_array(const Cluster& cluster) {
  std::size_t largest = 1000;
  for (const std::string& one : text::split(cluster.name, ',')) {  // scontrol takes no list.
    const std::string config = Cluster{one}.run({"scontrol", "show", "config"}).out;
    for (const char* name : {"MaxArraySize", "max_array_tasks"}) {
      if (const std::size_t limit = setting(config, name).value_or(0); limit > 0) largest = std::min(largest, limit);
    }
  }
  return largest;
}

}  // namespace ladon::launch
