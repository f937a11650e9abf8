#include "core/job/job_log.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <map>
#include <mutex>

#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/ansicolor_sink.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

#include <ladon/codec.h>
#include <ladon/log.h>

#include "core/job/default_logger.h"
#include "core/process/descriptor.h"
#include "core/text/text.h"

namespace ladon {
namespace {

using Level = spdlog::level::level_enum;

/// Python's names, in the order of spdlog's levels. Python numbers them 0, 10, 20 and so on.
const std::vector<std::string> level_names = {"NOTSET", "DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"};
constexpr char level_flag = '*';

class LevelName final : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm&, spdlog::memory_buf_t& out) override {
    const std::string& name = level_names.at(static_cast<std::size_t>(message.level));
    out.append(name.data(), name.data() + name.size());
  }
  std::unique_ptr<custom_flag_formatter> clone() const override { return std::make_unique<LevelName>(); }
};

/// Appends each line in one write.
class FileSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  FileSink(const std::filesystem::path& file, bool locks_file, Readers readers)
      : file_(create(file, readers)), locks_file_(locks_file) {}

 private:
  static Descriptor create(const std::filesystem::path& file, Readers readers) {
    std::error_code ignored;
    std::filesystem::create_directories(file.parent_path(), ignored);
    return Descriptor::open(file, O_WRONLY | O_CREAT | O_APPEND, readers);
  }

  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    // NFS appends at the size that this machine last saw. Taking a lock makes it look again.
    const bool is_locked = locks_file_ && flock(file_.number(), LOCK_EX) == 0;
    std::ignore = write(file_.number(), line.data(), line.size());  // A full disk is for the checkpoint to report.
    if (is_locked) flock(file_.number(), LOCK_UN);
  }
  void flush_() override {}

  Descriptor file_;
  bool locks_file_;
};

Level read_level(const Config& owner, Level fallback) {
  const std::optional<Config> node = owner.find("level");
  if (!node || node->value().is_null()) return fallback;
  if (node->value().is_integer()) return static_cast<Level>((std::clamp(node->as<int>(), 0, 50) + 9) / 10);
  return node->value() == "WARN" ? Level::warn : static_cast<Level>(detail::read_choice(*node, level_names));
}

/// Turns "%(name)s" and its kin into spdlog's flags. Fields that only Python has, and colours, come out empty.
std::string to_pattern(std::string_view format, const std::string& date_format) {
  const std::map<std::string_view, std::string> flags = {
      {"asctime", date_format}, {"name", "%n"},  {"levelname", {'%', level_flag}}, {"message", "%v"}, {"msecs", "%e"},
      {"process", "%P"},        {"thread", "%t"}};
  std::string pattern;
  for (std::size_t at = 0; at < format.size(); ++at) {
    const std::size_t close = format.substr(at).starts_with("%(") ? format.find(')', at) : format.npos;
    if (close == format.npos) {
      pattern += format[at];
      continue;
    }
    const auto flag = flags.find(format.substr(at + 2, close - at - 2));
    if (flag != flags.end()) pattern += flag->second;
    at = std::min(format.find_first_of("sdfr", close), format.size());
  }
  return pattern;
}

std::unique_ptr<spdlog::formatter> make_formatter(const Config& node, const Config& handler,
                                                  const JobLog::Options& options) {
  const auto name = handler.get<std::string>("formatter", "");
  const Config settings = name.empty() ? Config() : node["formatters"][name];
  const auto format = settings.get<std::string>("format", "%(message)s");
  const bool lacks_rank = options.always_show_rank && format.find("%(name)") == std::string::npos;
  auto formatter = std::make_unique<spdlog::pattern_formatter>();
  formatter->add_flag<LevelName>(level_flag)
      .set_pattern((lacks_rank ? "[%n] " : "") +
                   to_pattern(format, settings.get<std::string>("datefmt", "%Y-%m-%d %H:%M:%S,%e")));
  return formatter;
}

spdlog::sink_ptr make_sink(const Config& handler, const JobLog::Options& options) {
  if (handler.contains("filename")) {
    const auto file = handler.get<std::filesystem::path>("filename");
    try {
      return std::make_shared<FileSink>(file, options.spans_machines, options.readers);
    } catch (const Error& error) {
      throw handler["filename"].error(error.what());
    }
  }
  if (handler.get<std::string>("stream", "") == "ext://sys.stdout")
    return std::make_shared<spdlog::sinks::ansicolor_stdout_sink_mt>();
  return std::make_shared<spdlog::sinks::ansicolor_stderr_sink_mt>();
}

/// One record for each line, so that each has its time and rank.
void write_lines(spdlog::logger& logger, Level level, std::string_view message) {
  if (!logger.should_log(level)) return;
  if (message.ends_with('\n')) message.remove_suffix(1);
  for (const std::string& line : text::split(message, '\n')) logger.log(level, spdlog::string_view_t(line));
}

}  // namespace

JobLog::JobLog(const Config& node, const Options& options) : previous_(default_logger::get()) {
  const std::string name = options.rank ? "rank " + std::to_string(*options.rank) : "ladon";
  const auto logger = std::make_shared<spdlog::logger>(name);
  files_ = std::make_shared<spdlog::logger>(name);

  // Without a root, Python shows warnings and errors on standard error.
  static const Value unconfigured =
      Map{{"root", Map{{"handlers", List{"console"}}}}, {"handlers", Map{{"console", Map()}}}};
  const bool has_root = node.contains("root") && !node["root"].value().is_null();
  const Config settings = has_root ? node : Config(unconfigured);
  for (const std::string& handler_name : settings.get<std::vector<std::string>>("root.handlers", {})) {
    const Config handler = settings["handlers"][handler_name];
    if (handler.get<std::string>("class", "") == "logging.NullHandler") continue;
    const spdlog::sink_ptr& sink = logger->sinks().emplace_back(make_sink(handler, options));
    sink->set_level(read_level(handler, Level::trace));
    sink->set_formatter(make_formatter(settings, handler, options));
    if (handler.contains("filename")) files_->sinks().push_back(sink);
  }
  logger->set_level(options.verbose ? Level::debug : read_level(settings["root"], Level::warn));
  logger->flush_on(Level::trace);
  files_->flush_on(Level::trace);
  default_logger::set(logger);
}

JobLog::~JobLog() { default_logger::set(previous_); }

void JobLog::record_failure(std::string_view message) const { write_lines(*files_, Level::err, message); }

void JobLog::record(std::string_view message) const { write_lines(*files_, Level::info, message); }

void log::debug(std::string_view message) { write_lines(*default_logger::get(), Level::debug, message); }
void log::info(std::string_view message) { write_lines(*default_logger::get(), Level::info, message); }
void log::warn(std::string_view message) { write_lines(*default_logger::get(), Level::warn, message); }
void log::error(std::string_view message) { write_lines(*default_logger::get(), Level::err, message); }

bool log::detail::writes_to(const void* logger) { return default_logger::get().get() == logger; }

}  // namespace ladon
