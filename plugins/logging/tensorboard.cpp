// An event file is a series of records: the length, its checksum, an Event message, and its checksum.

#include <algorithm>
#include <cstdlib>

#include <boost/crc.hpp>
#include <fmt/format.h>

#include <ladon/metrics_logger.h>

#include "core/process/clock.h"
#include "plugins/logging/append.h"
#include "plugins/logging/loggers.h"
#include "plugins/logging/protobuf.h"

namespace ladon::logging {
namespace {

namespace fs = std::filesystem;

// The numbers of the fields in TensorBoard's event.proto and summary.proto.
namespace event {
constexpr int wall_time = 1, step = 2, file_version = 3, summary = 5, session_log = 7;
}
namespace summary {
constexpr int value = 1, tag = 1, simple_value = 2;
}
namespace session_log {
constexpr int status = 1, start = 1;
}

constexpr std::string_view file_prefix = "events.out.tfevents.";

/// CRC-32C, masked as TensorFlow's records have it.
std::string checksum(std::string_view bytes) {
  boost::crc_optimal<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true> crc;
  crc.process_bytes(bytes.data(), bytes.size());
  return little_endian<std::uint32_t>(std::rotr(static_cast<std::uint32_t>(crc.checksum()), 15) + 0xA282EAD8U);
}

/// TensorBoard reads a folder's files in the order of their names, so the new one must come last whatever the clock
/// says.
fs::path next_file(const fs::path& folder) {
  auto stamp = static_cast<long long>(seconds_since_epoch());
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with(file_prefix))
      stamp = std::max(stamp, std::strtoll(&name[file_prefix.size()], nullptr, 10) + 1);
  }
  return folder / fmt::format("{}{:010}.ladon", file_prefix, stamp);
}

class TensorBoard final : public MetricsLogger {
 public:
  void start(const Run& run) override {
    file_ = next_file(run.folder);
    write(Proto().text(event::file_version, "brain.Event:2"));
  }

  void log(std::int64_t step, const Metrics& metrics) override {
    // At this event a reader drops what it has from this step on.
    if (!std::exchange(has_logged_, true)) {
      write(Proto()
                .integer(event::step, step)
                .message(event::session_log, Proto().integer(session_log::status, session_log::start)));
    }
    Proto values;
    for (const auto& [name, value] : metrics)
      values.message(summary::value,
                     Proto().text(summary::tag, name).real(summary::simple_value, static_cast<float>(value)));
    write(Proto().integer(event::step, step).message(event::summary, values));
  }

 private:
  void write(Proto event) const {
    const std::string& bytes = event.real(event::wall_time, seconds_since_epoch()).bytes();
    const std::string length = little_endian<std::uint64_t>(bytes.size());
    append(file_, length + checksum(length) + bytes + checksum(bytes));
  }

  fs::path file_;
  bool has_logged_ = false;
};

}  // namespace

void add_tensorboard(Registry& registry) {
  registry.add<MetricsLogger, TensorBoard>("ladon.logging.TensorBoard")
      .alias("tensorboard")
      .help("Writes the metrics to an event file in the run folder, for TensorBoard");
}

}  // namespace ladon::logging
