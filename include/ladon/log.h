#pragma once

#include <string_view>

/// Lines for the running job's log, which adds the time and the rank. These forward to spdlog's default logger, so
/// `spdlog::info` goes to the same place; they only spare the caller spdlog's headers.
namespace ladon::log {

void debug(std::string_view message);
void info(std::string_view message);
void warn(std::string_view message);
void error(std::string_view message);

}  // namespace ladon::log
