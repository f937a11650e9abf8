#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <ladon/metrics_logger.h>

namespace ladon {

/// Where rank 0's metrics go: metrics.csv and the loggers. A logger that throws is reported and dropped, so nothing
/// here ends a job.
class MetricsSinks {
 public:
  /// `describe_run` is called only if a logger is added, since it resolves the whole config.
  MetricsSinks(const std::filesystem::path& folder, std::function<MetricsLogger::Run()> describe_run);

  /// `name` stands for the logger in warnings.
  void add(std::string name, std::shared_ptr<MetricsLogger> logger);
  void log(std::int64_t step, const Metrics& metrics);
  /// For a row that is in metrics.csv already, because another program writes that file.
  void log_to_loggers(std::int64_t step, const Metrics& metrics);
  bool has_loggers() const { return sinks_.size() > 1; }
  void finish(MetricsLogger::Outcome outcome, const Metrics& results = {});

  /// Says in the log that a logger is left out.
  static void warn(const std::string& name, std::string_view why);

 private:
  struct Sink {
    std::string name;
    std::shared_ptr<MetricsLogger> logger;  // Null once it has failed.
  };

  static void use(Sink& sink, const std::function<void(MetricsLogger&)>& action);

  std::function<MetricsLogger::Run()> describe_run_;
  std::vector<Sink> sinks_;  // The first is metrics.csv.
};

}  // namespace ladon
