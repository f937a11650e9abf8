#include "plugins/memory/training/comparison.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "plugins/memory/inference/prompt_evaluator.h"
#include "plugins/memory/policy/budget.h"
#include "plugins/memory/policy/panel.h"
#include "plugins/memory/training/answers.h"
#include "plugins/memory/training/fitness.h"

namespace ladon::memory {
namespace {

using Row = std::vector<std::string>;

std::string markdown(const std::vector<Row>& rows) {
  const auto width_of = [](std::string_view text) { return text.size() - (text.find("±") != text.npos ? 1 : 0); };
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text += fmt::format("| {:{}} ", row[i], widths[i]);
    text += "|\n";
    if (&row != &rows.front()) continue;
    for (const std::size_t width : widths) text += "|" + std::string(width + 2, '-');
    text += "|\n";
  }
  return text;
}

struct Estimate {
  Estimate(const Batch& batch, const Outcomes& outcomes)
      : mean(Fitness().of(batch, outcomes)), error(standard_error(batch, outcomes)) {}

  std::string str() const { return fmt::format("{:.3f}", mean) + (error ? fmt::format(" ± {:.3f}", *error) : ""); }

  void add_to(Metrics& metrics, const std::string& name) const {
    metrics[name] = mean;
    if (error) metrics[name + "_stderr"] = *error;
  }

  double mean;
  std::optional<double> error;
};

// The scores are subtracted prompt by prompt, so that the lead's standard error leaves out how hard each prompt is.
Outcomes lead_over(const Outcomes& baseline, Outcomes tested) {
  for (std::size_t task = 0; task < tested.size(); ++task) {
    for (std::size_t i = 0; i < tested[task].size(); ++i) tested[task][i].score -= baseline[task][i].score;
  }
  return tested;
}

Row row_of(const std::string& name, const Estimate& score, const std::string& lead, const Metrics& cache,
           const Metrics& further) {
  const auto slots = [&](const char* key) { return fmt::format("{:.1f}", cache.at(key)); };
  Row row{name, score.str(), lead, slots("cache_size_answer"), slots("cache_size"), slots("cache_size_peak")};
  for (const auto& [key, value] : further) row.push_back(fmt::format("{:.3f}", value));
  return row;
}

struct Rival {
  std::string name;
  std::shared_ptr<Policy> policy;
  TestResult result = {};
};

std::vector<Rival> build_rivals(const Baselines& baselines, const MemoryModel& model, const Arguments& budget) {
  std::vector<Rival> rivals;
  const auto build = [&](const std::string& name, const Factory<Policy>& factory, const Arguments& arguments) {
    const std::shared_ptr<Policy> policy = factory(arguments);
    if (!policy) return;
    try {
      model.admit(*policy);
    } catch (const Error& error) {
      throw ConfigError(Diagnostic{.message = fmt::format("the baseline '{}': {}", name, error.diagnostic().message),
                                   .notes = error.diagnostic().notes});
    }
    rivals.push_back({name, policy});
  };
  for (const auto& [name, factory] : baselines.fixed) build(name, factory, {});
  for (const auto& [name, factory] : baselines.matched) build(name, factory, budget);
  return rivals;
}

// Only ladon's own evaluators are known to fork their sequences as a Panel needs.
bool can_join_panel(Evaluator& evaluator, Policy& policy) {
  const at::Tensor parameters = policy.initial_parameters();
  return dynamic_cast<PromptEvaluator*>(&evaluator) != nullptr &&
         Sequence(evaluator.model(), policy, parameters).fork(parameters).has_value();
}

// Rivals share a context if the model reads it in the same way for each. Attention that a policy reads is computed by
// another kernel, which is slower and rounds differently.
void test_rivals(Group& group, Evaluator& evaluator, std::vector<Rival>& rivals, const Batch& batch) {
  std::map<std::pair<bool, bool>, std::vector<Rival*>> alike;
  for (Rival& rival : rivals) {
    Policy& policy = *rival.policy;
    if (can_join_panel(evaluator, policy)) {
      alike[{policy.awaits_question(), policy.reads_attention()}].push_back(&rival);
    } else {
      const at::Tensor member = policy.initial_parameters().unsqueeze(0);
      rival.result = run_test(group, evaluator, policy, member, batch, "Baseline " + rival.name).front();
    }
  }
  for (const auto& [way, seated] : alike) {
    std::vector<Policy*> policies;
    for (const Rival* rival : seated) policies.push_back(rival->policy.get());
    Panel panel(policies);
    const std::string others = seated.size() > 1 ? fmt::format(" and {} more", seated.size() - 1) : "";
    std::vector<TestResult> results = run_test(group, evaluator, panel, panel.members(), batch,
                                               fmt::format("Baseline {}{}", seated.front()->name, others));
    for (std::size_t i = 0; i < seated.size(); ++i) seated[i]->result = std::move(results[i]);
  }
}

std::optional<double> ratio_of(Policy& policy) {
  const Budget* budget = policy.budget();
  return budget != nullptr ? budget->compression_ratio() : std::nullopt;
}

Arguments matching_arguments(const MemoryModel& model, const Outcomes& tested) {
  if (const auto ratio = ratio_of(model.policy())) return {{"compression_ratio", matching_ratio(tested, *ratio)}};
  return {{"cache_size", matching_budget(tested, model.schedule(model.policy()).every)}};
}

}  // namespace

void describe(Fields& field, Baselines& baselines) {
  field("fixed", baselines.fixed).help("Policies to compare with as they are written, by name; null leaves one out");
  field("matched", baselines.matched)
      .help("The same, but each gets the tested policy's cache_size or compression_ratio");
  field.check([&baselines] {
    for (const auto& [name, factory] : baselines.matched) {
      if (baselines.fixed.contains(name)) throw ArgumentError("matched." + name, "a fixed baseline has the same name");
    }
  });
}

void check_baselines(const Baselines& baselines, const MemoryModel& model) {
  constexpr std::int64_t any_budget = 1024;
  const std::optional<double> ratio = ratio_of(model.policy());
  const Arguments budget = ratio ? Arguments{{"compression_ratio", *ratio}} : Arguments{{"cache_size", any_budget}};
  build_rivals(baselines, model, budget);
}

std::int64_t matching_budget(const Outcomes& tested, std::optional<std::int64_t> update_every) {
  // At its k-th update a baseline holds its budget or the tokens so far, whichever is less.
  const auto suffices = [&](std::int64_t budget) {
    const auto held = [&](const CacheUsage& usage, std::int64_t update) {
      const std::int64_t most = usage.tokens_at_update > 0 ? std::min(budget, usage.tokens_at_update) : budget;
      return static_cast<double>(update_every ? std::min(most, update * *update_every) : most);
    };
    double spare = 0;
    double spare_at_last = 0;
    for (const std::vector<Outcome>& task : tested) {
      for (const auto& [score, usage] : task) {
        for (std::int64_t update = 1; update <= usage.updates; ++update) spare += held(usage, update);
        spare -= usage.kept_sum;
        if (usage.updates > 0) spare_at_last += held(usage, usage.updates) - usage.kept_last;
      }
    }
    return std::min(spare, spare_at_last) > -1e-6;
  };

  auto enough = std::max<std::int64_t>(1, std::llround(std::ceil(cache_metrics({tested}).at("cache_size_peak"))));
  for (std::int64_t too_little = 0; enough - too_little > 1;) {
    const std::int64_t middle = (too_little + enough) / 2;
    (suffices(middle) ? enough : too_little) = middle;
  }
  return enough;
}

double matching_ratio(const Outcomes& tested, double own) {
  const auto mean_spare = [&](double ratio) {
    const Budget budget(std::nullopt, ratio);
    double spare = 0;
    double sequences = 0;
    for (const std::vector<Outcome>& task : tested) {
      for (const auto& [score, usage] : task) {
        if (usage.updates == 0) continue;
        spare += static_cast<double>(budget.slots(usage.tokens_at_update)) - usage.kept_last;
        ++sequences;
      }
    }
    return spare / std::max(sequences, 1.0);
  };
  if (std::abs(mean_spare(own)) <= 1) return own;

  double enough = 0;
  for (double too_much = 1; too_much - enough > 1e-6;) {
    const double middle = (enough + too_much) / 2;
    (mean_spare(middle) >= 0 ? enough : too_much) = middle;
  }
  return enough;
}

std::optional<double> standard_error(const Batch& batch, const Outcomes& outcomes) {
  double variance = 0;
  for (std::size_t task = 0; task < batch.size(); ++task) {
    const double mean = mean_score(outcomes[task]);
    std::map<std::string_view, double> shares;  // Each context's part in the mean's deviation.
    for (std::size_t i = 0; i < outcomes[task].size(); ++i) {
      shares[batch[task].records[i]->context] +=
          (outcomes[task][i].score - mean) / static_cast<double>(outcomes[task].size());
    }
    if (shares.size() < 2) return std::nullopt;
    const auto contexts = static_cast<double>(shares.size());
    for (const auto& [context, share] : shares) variance += share * share * contexts / (contexts - 1);
  }
  return std::sqrt(variance) / static_cast<double>(batch.size());
}

Comparison compare(Group& group, Evaluator& evaluator, const Baselines& baselines, const Batch& batch,
                   const Outcomes& tested) {
  Comparison comparison;
  const Estimate own_score(batch, tested);
  own_score.add_to(comparison.metrics, "test_score");
  const Metrics own_figures = evaluator_figures(evaluator, tested);
  std::vector<Row> rows{{"policy", "score", "lead of tested", "cache at answer", "after update", "peak"},
                        row_of("tested", own_score, "", cache_metrics({tested}), own_figures)};
  for (const auto& [name, value] : own_figures) rows.front().push_back(name);

  std::vector<Rival> rivals = build_rivals(baselines, evaluator.model(), matching_arguments(evaluator.model(), tested));
  test_rivals(group, evaluator, rivals, batch);
  for (const auto& [name, policy, result] : rivals) {
    comparison.answers += answer_lines(name, batch, result);
    const Outcomes& outcomes = result.outcomes;
    const Estimate score(batch, outcomes);
    const Estimate lead(batch, lead_over(outcomes, tested));
    Metrics figures = cache_metrics({outcomes});
    const Metrics further = evaluator_figures(evaluator, outcomes);
    figures.insert(further.begin(), further.end());
    score.add_to(figures, "score");
    lead.add_to(figures, "lead");
    comparison.rows.set(name, Codec<Metrics>::write(figures));
    comparison.metrics[fmt::format("baseline_{}_score", name)] = score.mean;
    rows.push_back(row_of(name, score, (std::signbit(lead.mean) ? "" : "+") + lead.str(), figures, further));
    rows.back().resize(rows.front().size());
  }
  if (rows.size() > 2) comparison.table = markdown(rows);
  return comparison;
}

}  // namespace ladon::memory
