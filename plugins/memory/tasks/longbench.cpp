#include "plugins/memory/tasks/longbench.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include <ladon/formats.h>
#include <ladon/job.h>

#include "plugins/hub/repository.h"
#include "plugins/memory/tasks/records.h"
#include "plugins/memory/tasks/template_fields.h"
#include "plugins/memory/tasks/zip.h"

namespace ladon::memory {
namespace {

namespace fs = std::filesystem;

// These are not LongBench's own prompts, which `templates` supplies.
constexpr std::string_view question_prompt = "{context}\n\nQuestion: {input}\nAnswer:";
constexpr std::string_view summary_prompt = "{context}\n\nA summary of all of the above:";
constexpr std::string_view continuation_prompt = "{context}\n{input}";
constexpr std::string_view code_prompt = "{context}{input}";
constexpr std::string_view source_prompt =
    "{context}\n\nThis sums up one of those paragraphs: {input}\n\nThe number of that paragraph:";
constexpr std::string_view distinct_prompt = "{context}\n\nCounting each only once, the number of paragraphs above is:";
constexpr std::string_view question_zh_prompt = "{context}\n\n问：{input}\n答：";
constexpr std::string_view summary_zh_prompt = "{context}\n\n上文的要点：";
constexpr std::string_view source_zh_prompt = "{context}\n\n这句话概括了其中一段：{input}\n\n那一段的编号：";

struct Rules {
  std::string_view name;
  Metric metric;
  std::int64_t max_new_tokens;
  std::string_view prompt;
  bool first_line = false;
  bool is_segmented = false;
};

constexpr auto longbench_rules = std::to_array<Rules>({
    {"narrativeqa", Metric::token_f1, 128, question_prompt},
    {"qasper", Metric::token_f1, 128, question_prompt},
    {"multifieldqa_en", Metric::token_f1, 64, question_prompt},
    {"multifieldqa_zh", Metric::token_f1, 64, question_zh_prompt, false, true},
    {"hotpotqa", Metric::token_f1, 32, question_prompt},
    {"2wikimqa", Metric::token_f1, 32, question_prompt},
    {"musique", Metric::token_f1, 32, question_prompt},
    {"triviaqa", Metric::token_f1, 32, continuation_prompt, true},
    {"dureader", Metric::rouge_l, 128, question_zh_prompt, false, true},
    {"gov_report", Metric::rouge_l, 512, summary_prompt},
    {"qmsum", Metric::rouge_l, 512, question_prompt},
    {"multi_news", Metric::rouge_l, 512, summary_prompt},
    {"vcsum", Metric::rouge_l, 512, summary_zh_prompt, false, true},
    {"samsum", Metric::rouge_l, 128, continuation_prompt, true},
    {"trec", Metric::classification, 64, continuation_prompt, true},
    {"lsht", Metric::classification, 64, continuation_prompt, true},
    {"passage_retrieval_en", Metric::retrieval, 32, source_prompt},
    {"passage_retrieval_zh", Metric::retrieval, 32, source_zh_prompt},
    {"passage_count", Metric::count, 32, distinct_prompt},
    {"lcc", Metric::code_similarity, 64, code_prompt},
    {"repobench-p", Metric::code_similarity, 64, code_prompt},
});

std::string_view base_name(std::string_view name) {
  return name.substr(0, name.size() - (name.ends_with("_e") ? 2 : 0));
}

fs::path fetch_archive(const LongBench& longbench) {
  hub::Repository repository(hub::Settings::from_environment(), longbench.repository, longbench.revision,
                             hub::RepositoryKind::dataset);
  if (const std::optional<fs::path> archive = repository.find("data.zip")) return *archive;
  throw Error(Diagnostic{.message = repository.explain_absence("data.zip"),
                         .notes = {"the task sampler's longbench.path may name a copy of that file, or its folder"}});
}

}  // namespace

std::optional<Task> longbench_task(std::string_view name) {
  const auto* rules = std::ranges::find(longbench_rules, base_name(name), &Rules::name);
  if (rules == longbench_rules.end()) return std::nullopt;
  // LongBench gives no chat template to the tasks that continue examples or code.
  const bool chat_template = rules->prompt != continuation_prompt && rules->prompt != code_prompt;
  return Task{std::string(name), std::string(rules->prompt), rules->metric, rules->max_new_tokens,
              rules->first_line, rules->is_segmented,        chat_template};
}

std::vector<std::string> longbench_names() {
  std::vector<std::string> names;
  for (const Rules& rules : longbench_rules) names.emplace_back(rules.name);
  return names;
}

Task LongBench::task(const std::string& name) const {
  Task task = longbench_task(name).value();
  if (task.by_characters && !chinese_by_characters) {
    throw Error(
        Diagnostic{.message = fmt::format("the metric of {} needs a Chinese word segmenter, which ladon lacks", name),
                   .notes = {"+task_sampler.longbench.chinese_by_characters=true scores characters instead of words",
                             "such scores do not compare with published ones"}});
  }
  if (templates) {
    declare_data(*templates);
    const Config node = Config(load(*templates))[base_name(name)];
    if (!node.written().is_string() || node.written().string().find("{context}") == std::string::npos) {
      throw node.error("expected a template with {context}");
    }
    if (const auto fault = find_unknown_field(node.written().string(), prompt_fields())) {
      throw node.error(fault->message, fault->notes);
    }
    task.prompt_template = unescape_braces(node.written().string(), prompt_fields());
  }
  return task;
}

std::vector<Record> LongBench::records(const std::string& name) const {
  const std::string file = name + ".jsonl";
  fs::path archive = path ? *path : fetch_archive(*this);
  if (fs::is_directory(archive)) {
    for (const fs::path& unpacked : {archive / file, archive / "data" / file}) {
      if (fs::exists(unpacked)) return read_records(unpacked);
    }
    if (!fs::exists(archive / "data.zip")) {
      throw Error(fmt::format("the folder '{0}' has no {1}, data/{1} or data.zip", archive.string(), file));
    }
    archive /= "data.zip";
  }
  if (path) declare_data(archive);
  std::optional<std::string> content = read_zip_member(archive, file);
  if (!content) throw Error(fmt::format("{} has no {}", archive.string(), file));
  return read_records(text::LineReader::of_text(std::move(*content), archive / file));
}

void describe(Fields& field, LongBench& longbench) {
  field("path", longbench.path).help("LongBench's data.zip, or a folder with that or its content; null: the hub's");
  field("repository", longbench.repository).help("The data set on the Hugging Face hub");
  field("revision", longbench.revision).help("Its branch, tag or commit");
  field("templates", longbench.templates).help("LongBench's config/dataset2prompt.json; null: ladon's own prompts");
  field("test_fraction", longbench.test_fraction)
      .help("The share of a task's contexts that is kept for the test; 1 leaves none to evolve on")
      .above(0)
      .max(1);
  field("chinese_by_characters", longbench.chinese_by_characters)
      .help("Score characters in the three tasks for which LongBench segments Chinese into words");
  field.check([&longbench] {
    if (!hub::Repository::is_valid_name(longbench.repository)) throw ArgumentError("repository", "expected OWNER/NAME");
  });
}

}  // namespace ladon::memory
