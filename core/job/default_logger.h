#pragma once

#include <memory>

namespace spdlog {
class logger;
}

/// spdlog's default logger, which ladon::log writes to.
///
/// libladon has its own hidden copy of spdlog, so a program may bring any version. If the process has also loaded the
/// shared library of ladon's version, the two copies' objects are alike, and that library's default logger is the one
/// that counts. The program's `spdlog::info` then reaches the job's log.
namespace ladon::default_logger {

std::shared_ptr<spdlog::logger> get();
void set(std::shared_ptr<spdlog::logger> logger);

/// Hands the default logger to the shared spdlog, if that has just been loaded. Call it after opening a library.
void share();

}  // namespace ladon::default_logger
