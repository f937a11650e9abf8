#pragma once

#include <functional>
#include <string_view>

#include <ladon/job.h>
#include <ladon/log.h>

namespace ladon::train {

// These log in rank 0 only, for a line that is the same in all ranks.
inline void log_once(const Job& job, std::string_view line) {
  if (job.rank() == 0) log::info(line);
}
inline void warn_once(const Job& job, std::string_view line) {
  if (job.rank() == 0) log::warn(line);
}

/// Runs `action`, and turns its Error into a ConfigError that points at `node`. An ArgumentError points at that
/// argument within `node`.
inline void blame(const Config& node, const std::function<void()>& action) {
  try {
    action();
  } catch (const ArgumentError& error) {
    const Diagnostic& fault = error.diagnostic();
    throw node.find(fault.key).value_or(node).error(fault.message, fault.notes);
  } catch (const ConfigError&) {
    throw;
  } catch (const Error& error) {
    throw node.error(error.diagnostic().message, error.diagnostic().notes);
  }
}

/// Turns `loss` into `validation_loss`, for the prefix `validation`.
inline Metrics prefixed(const std::string& prefix, const Metrics& metrics) {
  Metrics renamed;
  for (const auto& [name, value] : metrics) renamed[(prefix + '_').append(name)] = value;
  return renamed;
}

}  // namespace ladon::train
