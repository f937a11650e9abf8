#pragma once

#include <string_view>

/// Lines for the running job's log, which adds the time and the rank. `spdlog::info` goes to the same place in a
/// program that links the spdlog which ladon was built with. For any other spdlog, see <ladon/spdlog.h>.
namespace ladon::log {

void debug(std::string_view message);
void info(std::string_view message);
void warn(std::string_view message);
void error(std::string_view message);

namespace detail {

/// Whether the functions above write to this spdlog::logger.
bool writes_to(const void* logger);

}  // namespace detail
}  // namespace ladon::log
