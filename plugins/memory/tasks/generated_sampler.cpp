#include <utility>

#include "plugins/memory/targets.h"
#include "plugins/memory/tasks/generated_pool.h"

namespace ladon::memory {
namespace {

// Hides facts among filler sentences, and asks for the value of one key. The question comes last, so a policy has to
// choose what to keep before it knows which fact will matter.
class GeneratedSampler final : public GeneratedPool {
 public:
  struct Options : GeneratedOptions {
    std::int64_t facts = 5;
  };

  explicit GeneratedSampler(Options options) : options_(std::move(options)) {
    generate(options_, Task(), [this](std::mt19937_64& random) { return make(random); });
  }

 private:
  Record make(std::mt19937_64& random) const {
    std::set<std::string> keys;
    std::set<std::string> values;
    std::vector<std::string> sentences;
    Fact last;
    for (std::int64_t i = 0; i < options_.facts; ++i) {
      last.key = unused(keys, "key", "each fact needs its own", [&] { return expand(options_.key, random); });
      last.value = unused(values, "value", "each fact needs its own", [&] { return expand(options_.value, random); });
      sentences.push_back(expand(options_.fact, random, &last));
    }
    for (std::int64_t i = 0; i < options_.fillers; ++i) sentences.push_back(expand(options_.filler, random));

    Record record;
    record.input = last.key;
    record.answers = {last.value};
    while (!sentences.empty()) {
      std::swap(sentences[random() % sentences.size()], sentences.back());
      record.context.append(record.context.empty() ? "" : " ").append(sentences.back());
      sentences.pop_back();
    }
    return record;
  }

  Options options_;
};

void describe(Fields& field, GeneratedSampler::Options& options) {
  describe(field, static_cast<GeneratedOptions&>(options));
  field("facts", options.facts).help("Facts per text").min(1);
}

}  // namespace

void add_generated_sampler(Registry& registry) {
  registry.add<TaskSampler, GeneratedSampler>("ladon.memory.GeneratedSampler")
      .help("Generates texts that hide facts among other sentences, and asks for one");
}

}  // namespace ladon::memory
