#include "core/job/metrics_outlets.h"

#include <fmt/format.h>

#include <ladon/log.h>

#include "core/job/metrics_files.h"

namespace ladon {
namespace {

class TableLogger final : public MetricsLogger {
 public:
  explicit TableLogger(std::filesystem::path file) : table_(std::move(file)) {}

  void start(const Run&) override {}
  void log(std::int64_t step, const Metrics& metrics) override { table_.add(step, metrics); }

 private:
  MetricsTable table_;
};

}  // namespace

MetricsOutlets::MetricsOutlets(const std::filesystem::path& folder, std::function<MetricsLogger::Run()> describe_run)
    : describe_run_(std::move(describe_run)) {
  outlets_.push_back({"metrics.csv", std::make_shared<TableLogger>(folder / "metrics.csv")});
}

void MetricsOutlets::use(Outlet& outlet, const std::function<void(MetricsLogger&)>& action) {
  try {
    if (outlet.logger) action(*outlet.logger);
    return;
  } catch (const std::exception& error) {
    warn(outlet.name, error.what());
  } catch (...) {
    warn(outlet.name, "it threw what is no std::exception");
  }
  outlet.logger.reset();
}

void MetricsOutlets::warn(const std::string& name, std::string_view why) {
  log::warn(fmt::format("The job goes on without logging to {}: {}", name, why));
}

void MetricsOutlets::add(std::string name, std::shared_ptr<MetricsLogger> logger) {
  use(outlets_.emplace_back(Outlet{std::move(name), std::move(logger)}),
      [&](MetricsLogger& added) { added.start(describe_run_()); });
}

void MetricsOutlets::log(std::int64_t step, const Metrics& metrics) {
  for (Outlet& outlet : outlets_) use(outlet, [&](MetricsLogger& logger) { logger.log(step, metrics); });
}

void MetricsOutlets::finish(MetricsLogger::Outcome outcome, const Metrics& results) {
  for (Outlet& outlet : outlets_) use(outlet, [&](MetricsLogger& logger) { logger.finish(outcome, results); });
  outlets_.clear();
}

}  // namespace ladon
