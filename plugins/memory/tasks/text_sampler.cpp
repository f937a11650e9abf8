#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include <ladon/job.h>

#include "core/text/lines.h"
#include "core/text/text.h"
#include "plugins/memory/targets.h"
#include "plugins/memory/tasks/task_pool.h"

namespace ladon::memory {
namespace {

// The file's text, with \n for every kind of line end.
std::u32string read_plain_text(const std::filesystem::path& file) {
  declare_data(file);
  std::string content;
  try {
    text::LineReader lines(file);
    while (const std::optional<text::Line> line = lines.next_utf8()) content.append(line->text).append("\n");
  } catch (const text::ReadError& error) {
    throw Error(error.what());
  }
  return text::code_points(content.substr(0, content.find_last_not_of(" \t\n") + 1));
}

// Cuts plain text into passages, which have neither questions nor answers.
class TextSampler final : public TaskPool {
 public:
  struct Options {
    std::vector<std::filesystem::path> files;
    std::string name = "text";
    std::size_t characters = 4000;
    double test_fraction = 0.2;
    double validation_fraction = 0.2;
    std::uint64_t split_seed = 0;
  };

  explicit TextSampler(const Options& options) {
    std::vector<Record> passages;
    for (const std::filesystem::path& file : options.files) cut(file, options.characters, passages);
    const std::size_t needed = options.test_fraction < 1 ? 3 : 1;
    if (passages.size() < needed) {
      throw ArgumentError("files",
                          fmt::format("they make {} passages of {} characters, and the splits need {}", passages.size(),
                                      options.characters, needed),
                          {"lower `characters`, or set test_fraction to 1 if you only test"});
    }
    Task task;
    task.name = options.name;
    task.prompt_template = "{context}";
    const TaskBatch all = hold(task, std::move(passages), task.name);
    if (options.test_fraction == 1) {
      add(Split::test, all);
      return;
    }
    const auto [rest, test] = hold_out(all, options.test_fraction, options.split_seed, task.name);
    const auto [train, validation] = hold_out(rest, options.validation_fraction, options.split_seed, task.name);
    add(Split::train, train);
    add(Split::validation, validation);
    add(Split::test, test);
  }

 private:
  // A passage ends at white space if its second half has any. A file's rest that is under half a passage is left out.
  static void cut(const std::filesystem::path& file, std::size_t characters, std::vector<Record>& passages) {
    constexpr std::u32string_view blanks = U" \t\n";
    const std::u32string content = read_plain_text(file);
    const std::size_t before = passages.size();
    for (std::u32string_view rest = content;;) {
      rest.remove_prefix(std::min(rest.find_first_not_of(blanks), rest.size()));
      if (rest.size() < characters / 2) break;
      std::size_t end = rest.size() <= characters ? rest.size() : rest.find_last_of(blanks, characters);
      if (end == rest.npos || end < characters / 2) end = characters;
      passages.push_back({.row = passages.size(), .context = text::to_utf8(rest.substr(0, end))});
      rest.remove_prefix(end);
    }
    if (passages.size() > before) return;
    throw ArgumentError("files", fmt::format("{} has {} characters, which is under half a passage of {}", file.string(),
                                             content.size(), characters));
  }
};

void describe(Fields& field, TextSampler::Options& options) {
  field("files", options.files).help("Text files in UTF-8").required();
  field("name", options.name).help("The task's name in the results");
  field("characters", options.characters).help("The longest passage").min(16);
  field("test_fraction", options.test_fraction).help("The share of the passages to test on").above(0).max(1);
  field("validation_fraction", options.validation_fraction)
      .help("The share of the others to choose the best checkpoint on")
      .above(0)
      .below(1);
  field("split_seed", options.split_seed).help("Decides those passages; the job's seed does not");
}

}  // namespace

void add_text_sampler(Registry& registry) {
  registry.add<TaskSampler, TextSampler>("ladon.memory.TextSampler")
      .help("Cuts text files into passages, for the evaluators that need no questions");
}

}  // namespace ladon::memory
