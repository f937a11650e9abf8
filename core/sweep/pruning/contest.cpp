#include "core/sweep/pruning/contest.h"

#include <algorithm>
#include <cmath>

#include "core/compose/override.h"
#include "core/text/text.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;
using State = JobEntry::State;

std::uintmax_t size_or_zero(const fs::path& file) {
  std::error_code absent;
  const std::uintmax_t size = fs::file_size(file, absent);
  return absent ? 0 : size;
}

LearningCurve learning_curve(const CurveRecord& record, const Objective& objective, bool is_done) {
  LearningCurve curve{.is_done = is_done};
  for (const auto& [step, value] : record.points)
    curve.points.push_back({step, std::isnan(value) ? HUGE_VAL : objective.maximizes ? -value : value});
  return curve;
}

}  // namespace

Contest::Contest(fs::path sweep, const JobEntry& job, std::vector<std::string> replicates)
    : sweep_(std::move(sweep)), replicates_(std::move(replicates)), number_(job.number), side_(side_of(job)) {}

Contest::Side Contest::side_of(const JobEntry& job) const {
  Side side;
  if (replicates_.empty()) return side;
  for (const std::string& line : job.overrides)
    (std::ranges::count(replicates_, parse_override(line).target()) > 0 ? side.replicate : side.setting)
        .push_back(line);
  return side;
}

void Contest::refresh() {
  for (const fs::directory_entry& item : fs::directory_iterator(sweep_ / SweepRecord::jobs_folder)) {
    const std::optional<JobNumber> number = text::parse<JobNumber>(item.path().stem().string());
    if (!number || number == number_ || item.path().extension() != ".jsonl") continue;
    Other& other = others_[*number];
    if (other.job.is_final()) continue;
    const fs::path curve = CurveRecord::file(sweep_, *number);
    const std::uintmax_t bytes = size_or_zero(item) + size_or_zero(curve);
    if (std::exchange(other.bytes, bytes) == bytes) continue;

    // A job completes its curve before it records its end, so they are read in the other order.
    other.job = JobFile(sweep_, *number).read();
    other.curve = CurveRecord::read(curve);
    if (other.side.replicate.empty()) other.side = side_of(other.job);
  }
}

const Metrics* Contest::any_result() const {
  for (const auto& [number, other] : others_) {
    if (other.job.state == State::done && !other.job.metrics.empty()) return &other.job.metrics;
  }
  return nullptr;
}

bool Contest::is_sibling(const Other& other) const {
  return other.job.state != State::unstarted && other.side.replicate != side_.replicate &&
         other.side.setting == side_.setting;
}

bool Contest::has_done_sibling() const {
  return std::ranges::any_of(
      others_, [&](const auto& entry) { return entry.second.job.state == State::done && is_sibling(entry.second); });
}

std::optional<JobNumber> Contest::pruned_sibling() const {
  for (const auto& [number, other] : others_) {
    if (other.job.state == State::pruned && is_sibling(other))
      return has_done_sibling() ? std::nullopt : std::optional(number);
  }
  return std::nullopt;
}

bool Contest::is_lost(const Pruner& pruner, const CurveRecord& own, const Objective& objective) const {
  const auto can_compare = [&](const Other& other) {
    return other.curve.header == own.header && !other.curve.points.empty();
  };
  const auto loses = [&](JobNumber job, const Side& side, const CurveRecord& curve) {
    std::vector<LearningCurve> rivals;
    for (const auto& [number, other] : others_) {
      if (number != job && other.side.replicate == side.replicate && can_compare(other))
        rivals.push_back(learning_curve(other.curve, objective, other.job.state == State::done));
    }
    return pruner.should_prune(learning_curve(curve, objective, false), rivals);
  };
  if (has_done_sibling() || !loses(number_, side_, own)) return false;
  return std::ranges::all_of(others_, [&](const auto& entry) {
    const Other& other = entry.second;
    const bool has_a_say = is_sibling(other) && other.job.state == State::running && can_compare(other);
    return !has_a_say || loses(entry.first, other.side, other.curve);
  });
}

}  // namespace ladon
