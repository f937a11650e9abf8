#include "core/sweep/sources/grid.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/sweep/sources/params.h"
#include "core/sweep/sources/replicates.h"
#include "core/text/text.h"

namespace ladon {
namespace {

std::uint64_t read_batch_size(const Composition& base) {
  const std::optional<Config> batch = base.whole().find("hydra.sweeper.max_batch_size");
  if (!batch || batch->value().is_null() || batch->value() == -1) return Grid::most_jobs;
  if (batch->as<std::int64_t>() < 1) throw batch->error("expected 1 or more jobs, or null");
  return batch->as<std::uint64_t>();
}

/// `wanted`, with the `+` that `earlier` has or lacks. A job then has the same overrides however its value was added.
Override spelled_like(const Override& earlier, Override wanted) {
  const auto keys_of = [](const Override& override) {
    return override.sweep() != nullptr ? swept_keys({override}) : std::vector{override.target()};
  };
  if (keys_of(earlier) != keys_of(wanted)) {
    fail(wanted.origin, fmt::format("expected values for {}", text::join(keys_of(earlier), " and ")),
         {"the sweep began with " + text::printable(earlier.line())});
  }
  wanted.action = earlier.action;
  auto* zip = std::get_if<Sweep::Zip>(&std::get<Sweep>(wanted.term).values);
  const auto* earlier_zip = earlier.sweep() != nullptr ? std::get_if<Sweep::Zip>(&earlier.sweep()->values) : nullptr;
  if (zip != nullptr && earlier_zip != nullptr) zip->keys = earlier_zip->keys;
  return wanted;
}

}  // namespace

Grid::Grid(const std::vector<Override>& overrides, Repository& repository, std::uint64_t seed,
           const std::vector<Growth>& growth)
    : overrides_(overrides), repository_(repository), seed_(seed), blocks_(1), swept_(swept_keys(overrides)) {
  std::mt19937_64 random(seed);
  Block& block = blocks_[0];
  for (const Override& override : overrides) {
    const Axis& axis = axes_.emplace_back(make_axis(override, repository, random));
    if (override.sweep() != nullptr && override.sweep()->tags.contains("log"))
      repository.warn({"the tag 'log' has no effect in a grid; it is for hydra/sweeper=optuna", override.origin});
    block.stretches.push_back({0, axis.size});
    block.size *= axis.size;
    if (block.size > most_jobs) refuse_size(override.origin, most_jobs, "jobs");
  }
  for (const Growth& each : growth) extend(each, {});
}

void Grid::extend(const Growth& growth, const Origin& blamed) {
  if (growth.param >= axes_.size()) fail(blamed, "the sweep's record adds values to a parameter that it lacks");
  Block block{.first = size()};
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    block.stretches.push_back(i == growth.param ? Stretch{axes_[i].size, growth.values.size()}
                                                : Stretch{0, axes_[i].size});
    block.size *= block.stretches.back().size;
    if (block.size > most_jobs) break;
  }
  if (block.end() > most_jobs) refuse_size(blamed, most_jobs, "jobs");
  blocks_.push_back(std::move(block));

  Axis& axis = axes_[growth.param];
  axis.at = [at = std::move(axis.at), size = axis.size, added = growth.values](std::uint64_t position) {
    return position < size ? at(position) : added[position - size];
  };
  axis.size += growth.values.size();
  if (const Override& param = overrides_[growth.param];
      param.sweep() == nullptr && std::ranges::count(swept_, param.target()) == 0)
    swept_.push_back(param.target());
}

void Grid::grow(const Override& override, SweepRecord& record) {
  const std::size_t param = find_param(overrides_, override.target()).value();
  std::mt19937_64 random(seed_);
  const Axis wanted = make_axis(spelled_like(overrides_[param], override), repository_, random);
  Growth growth{param, missing_values(axes_[param], wanted, override.origin)};
  if (growth.values.empty()) return;
  extend(growth, override.origin);
  record.growth.push_back(std::move(growth));
  record.swept = swept_;
}

std::vector<std::string> Grid::job(std::uint64_t number) const {
  const Block& block = *std::ranges::upper_bound(blocks_, number, {}, &Block::end);
  std::vector<std::string> lines;
  std::uint64_t stride = block.size;
  for (std::size_t i = 0; i < axes_.size(); ++i) {
    const auto [first, size] = block.stretches[i];
    stride /= size;
    std::ranges::move(axes_[i].at(first + (number - block.first) / stride % size), std::back_inserter(lines));
  }
  return lines;
}

void Grid::sample(std::uint64_t most, const Visitor& visit) const {
  const auto visit_job = [&](JobNumber number) { visit({.number = number, .overrides = job(number)}); };
  for (const Block& block : blocks_) {
    if (block.size <= most) {
      for (JobNumber number = block.first; number < block.end(); ++number) visit_job(number);
      continue;
    }
    const std::uint64_t longest = std::ranges::max(block.stretches, {}, &Stretch::size).size;
    for (std::uint64_t position = 0; position < std::min(longest, most); ++position) {
      JobNumber offset = 0;
      for (const Stretch& stretch : block.stretches) offset = offset * stretch.size + position % stretch.size;
      visit_job(block.first + offset);
    }
  }
}

std::vector<Diagnostic> Grid::doubts(const Composition& base) const { return idle_replicates(base, swept_); }

JobSource::Plan Grid::start(const Composition& base) {
  for (const Diagnostic& warning : doubts(base)) repository_.warn(warning);
  const std::vector<std::string> named = named_replicates(base).value_or(std::vector<std::string>{usual_replicate});
  return {.jobs = size(),
          .independent_jobs = size(),
          .most_at_once = read_batch_size(base),
          .goal = Goal::read(base),
          .replicates = swept_replicates(named, swept_)};
}

}  // namespace ladon
