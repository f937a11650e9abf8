#pragma once

#include <memory>
#include <string_view>

#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <ladon/log.h>

// This header is compiled with the program's spdlog, of whatever version.

namespace ladon::log {
namespace detail {

class ForwardingSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string_view text(message.payload.data(), message.payload.size());
    if (message.level <= spdlog::level::debug) return debug(text);
    if (message.level == spdlog::level::info) return info(text);
    if (message.level == spdlog::level::warn) return warn(text);
    error(text);
  }
  void flush_() override {}
};

}  // namespace detail

/// Sends the lines of the program's own spdlog to the job's log, by replacing its default logger. Call it once, before
/// starting threads. It does nothing if the program shares ladon's spdlog, whose lines arrive there anyway.
inline void capture_spdlog() {
  if (detail::writes_to(spdlog::default_logger_raw())) return;
  const auto logger = std::make_shared<spdlog::logger>("ladon", std::make_shared<detail::ForwardingSink>());
  logger->set_level(spdlog::level::trace);  // The job's log has its own level.
  spdlog::set_default_logger(logger);
}

}  // namespace ladon::log
