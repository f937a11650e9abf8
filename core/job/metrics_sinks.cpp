#include "core/job/metrics_sinks.h"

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

MetricsSinks::MetricsSinks(const std::filesystem::path& folder, std::function<MetricsLogger::Run()> describe_run)
    : describe_run_(std::move(describe_run)) {
  sinks_.push_back({curves_file, std::make_shared<TableLogger>(folder / curves_file)});
}

void MetricsSinks::use(Sink& sink, const std::function<void(MetricsLogger&)>& action) {
  try {
    if (sink.logger) action(*sink.logger);
    return;
  } catch (const std::exception& error) {
    warn(sink.name, error.what());
  } catch (...) {
    warn(sink.name, "it threw what is no std::exception");
  }
  sink.logger.reset();
}

void MetricsSinks::warn(const std::string& name, std::string_view why) {
  log::warn(fmt::format("The job goes on without logging to {}: {}", name, why));
}

void MetricsSinks::add(std::string name, std::shared_ptr<MetricsLogger> logger) {
  use(sinks_.emplace_back(Sink{std::move(name), std::move(logger)}),
      [&](MetricsLogger& added) { added.start(describe_run_()); });
}

void MetricsSinks::log(std::int64_t step, const Metrics& metrics) {
  for (Sink& sink : sinks_) use(sink, [&](MetricsLogger& logger) { logger.log(step, metrics); });
}

void MetricsSinks::log_to_loggers(std::int64_t step, const Metrics& metrics) {
  for (std::size_t i = 1; i < sinks_.size(); ++i)
    use(sinks_[i], [&](MetricsLogger& logger) { logger.log(step, metrics); });
}

void MetricsSinks::finish(MetricsLogger::Outcome outcome, const Metrics& results) {
  for (Sink& sink : sinks_) use(sink, [&](MetricsLogger& logger) { logger.finish(outcome, results); });
  sinks_.clear();
}

}  // namespace ladon
