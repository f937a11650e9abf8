#include "plugins/memory/tasks/longbench.h"

#include <algorithm>
#include <array>

namespace ladon::memory {
namespace {

struct Rules {
  std::string_view name;
  Metric metric;
  std::int64_t max_new_tokens;
  bool first_line = false;
};

constexpr auto tasks = std::to_array<Rules>({
    {"narrativeqa", Metric::token_f1, 128},
    {"qasper", Metric::token_f1, 128},
    {"multifieldqa_en", Metric::token_f1, 64},
    {"hotpotqa", Metric::token_f1, 32},
    {"2wikimqa", Metric::token_f1, 32},
    {"musique", Metric::token_f1, 32},
    {"triviaqa", Metric::token_f1, 32, true},
    {"gov_report", Metric::rouge_l, 512},
    {"qmsum", Metric::rouge_l, 512},
    {"multi_news", Metric::rouge_l, 512},
    {"samsum", Metric::rouge_l, 128, true},
    {"trec", Metric::classification, 64, true},
    {"lsht", Metric::classification, 64, true},
    {"passage_retrieval_en", Metric::retrieval, 32},
    {"passage_retrieval_zh", Metric::retrieval, 32},
    {"passage_count", Metric::count, 32},
    {"lcc", Metric::code_similarity, 64},
    {"repobench-p", Metric::code_similarity, 64},
});

}  // namespace

bool needs_word_segmenter(std::string_view name) {
  return name == "multifieldqa_zh" || name == "dureader" || name == "vcsum";
}

std::optional<Task> longbench_task(std::string_view name) {
  const auto* rules = std::ranges::find(tasks, name, &Rules::name);
  if (rules == tasks.end()) return std::nullopt;
  return Task{.name = std::string(name),
              .metric = rules->metric,
              .max_new_tokens = rules->max_new_tokens,
              .first_line = rules->first_line};
}

}  // namespace ladon::memory
