#include <deque>

#include "plugins/evolution/cma_es.h"
#include "plugins/memory/tasks/longbench.h"
#include "plugins/memory/training/fitness.h"
#include "tests/plugins/vectors/vectors.h"

namespace ladon::test {
namespace {

void expect_constants(const Config& each) {
  const evolution::CmaConstants k =
      evolution::cma_constants(each.get<int>("n"), each.get<int>("pop_size"), each.get<double>("elite_ratio"));
  EXPECT_TRUE(close_to(at::tensor(k.weights), each["constants.weights"], 0));
  const Metrics found{{"mu_eff", k.mu_eff},   {"c_1", k.c_1}, {"c_mu", k.c_mu}, {"c_sigma", k.c_sigma},
                      {"d_sigma", k.d_sigma}, {"c_c", k.c_c}, {"chi", k.chi}};
  for (const auto& [name, value] : found) EXPECT_TRUE(close_to(at::tensor(value)[0], each["constants"][name], 0));
}

// A text as it was written. Reading it through the Config would resolve a "${" in a line of code.
std::vector<std::string> strings(const Value& list) {
  std::vector<std::string> texts;
  if (list.is_null()) return texts;
  for (const Value& text : list.list()) texts.push_back(text.string());
  return texts;
}

TEST(Vectors, CmaEsConstants) {
  const Config file = vectors("cma_es");
  for (const Config& each : file["cases"].elements()) expect_constants(each);
  expect_constants(file["full_size"]);
}

// The vectors' `h` has no counterpart in the state. It decides whether p_c moves, which is compared.
TEST(Vectors, CmaEsSteps) {
  for (const Config& each : vectors("cma_es")["cases"].elements()) {
    evolution::CmaEs algorithm({.pop_size = each.get<int>("pop_size"),
                                .elite_ratio = each.get<double>("elite_ratio"),
                                .init_sigma = each.get<double>("init_sigma"),
                                .decompose_every = 1});
    algorithm.start(tensor(each["init_mean"], at::kDouble), 0);
    for (const Config& step : each["steps"].elements()) {
      algorithm.tell(tensor(step["candidates"], at::kDouble), step.get<std::vector<double>>("fitness.data"));
      const Tensors state = algorithm.state();
      EXPECT_TRUE(close_to(state.at("covariance"), step["C"], 1e-5));
      for (const char* name : {"mean", "sigma", "p_sigma", "p_c", "best_member", "best_fitness"}) {
        EXPECT_TRUE(close_to(state.at(name), step[name], 1e-5));
      }
    }
  }
}

TEST(Vectors, Metrics) {
  for (const Config& each : vectors("metrics")["cases"].elements()) {
    const memory::Task task = memory::longbench_task(each.get<std::string>("task")).value();
    const memory::Record record{.answers = strings(each["answers"].written()),
                                .all_classes = strings(each["all_classes"].written())};
    EXPECT_NEAR(task.score(each["prediction"].written().string(), record), each.get<double>("score"), 1e-6)
        << each.key();
  }
}

TEST(Vectors, Fitness) {
  const Config file = vectors("metrics")["fitness"];
  std::deque<memory::Task> tasks;
  std::deque<memory::Record> records;
  memory::Batch batch;
  memory::Outcomes outcomes;
  for (const auto& [name, rows] : file["sampled"].items()) {
    batch.push_back({&tasks.emplace_back(memory::Task{.name = std::filesystem::path(name).filename()})});
    for (const auto row : rows.as<std::vector<std::size_t>>()) {
      batch.back().records.push_back(&records.emplace_back(memory::Record{.row = row}));
    }
    outcomes.emplace_back();
    for (const double score : file["scores"].get<std::vector<double>>(name)) outcomes.back().push_back({score});
  }
  const TempDir dir;
  const memory::Fitness fitness(dir.write("reference.json", to_json(file["reference"].value())));
  EXPECT_NEAR(fitness.of(batch, outcomes), file.get<double>("value"), 1e-6);
}

}  // namespace
}  // namespace ladon::test
