// Tasks in the manner of RULER (Hsieh et al., arXiv 2404.06654): needles in a haystack, and the tracking of variables.

#include <utility>

#include <fmt/format.h>

#include "core/text/text.h"
#include "plugins/memory/targets.h"
#include "plugins/memory/tasks/generated_pool.h"

namespace ladon::memory {
namespace {

// Sentences that must come in this order.
using Thread = std::vector<std::string>;

// Scatters the threads' sentences among filler sentences, each at any depth with the same chance.
std::string scatter(std::vector<Thread> threads, const GeneratedOptions& options, std::mt19937_64& random) {
  Thread& fillers = threads.emplace_back();
  for (std::int64_t i = 0; i < options.fillers; ++i) fillers.push_back(expand(options.filler, random));
  std::vector<std::size_t> turns;
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    turns.insert(turns.end(), threads[thread].size(), thread);
  }
  std::vector<std::size_t> told(threads.size());
  std::string scattered;
  for (; !turns.empty(); turns.pop_back()) {
    std::swap(turns[random() % turns.size()], turns.back());
    scattered.append(scattered.empty() ? "" : " ").append(threads[turns.back()][told[turns.back()]++]);
  }
  return scattered;
}

// Every answer must be named, anywhere in what the model writes.
Task ruler_task() {
  Task task;
  task.metric = Metric::all_substrings;
  task.first_line = false;
  return task;
}

// Draws the keys and the values of one text, each only once.
class Names {
 public:
  Names(const GeneratedOptions& options, std::mt19937_64& random) : options_(options), random_(random) {}

  std::string key() { return draw(keys_, "key", options_.key); }
  std::string value() { return draw(values_, "value", options_.value); }

 private:
  std::string draw(std::set<std::string>& used, const char* argument, const std::string& pattern) {
    return unused(used, argument, "a text needs more different ones", [&] { return expand(pattern, random_); });
  }

  const GeneratedOptions& options_;
  std::mt19937_64& random_;
  std::set<std::string> keys_;
  std::set<std::string> values_;
};

class NeedleSampler final : public GeneratedPool {
 public:
  struct Options : GeneratedOptions {
    Options() { name = "needles"; }

    std::int64_t keys = 1;
    std::int64_t values = 1;
    std::int64_t asked = 1;
  };

  explicit NeedleSampler(Options options) : options_(std::move(options)) {
    generate(options_, ruler_task(), [this](std::mt19937_64& random) { return make(random); });
  }

 private:
  Record make(std::mt19937_64& random) const {
    Names names(options_, random);
    Record record;
    std::vector<std::string> asked;
    std::vector<Thread> threads;
    for (std::int64_t key = 0; key < options_.keys; ++key) {
      Fact fact{names.key(), ""};
      Thread& needles = threads.emplace_back();
      if (key < options_.asked) asked.push_back(fact.key);
      for (std::int64_t value = 0; value < options_.values; ++value) {
        fact.value = names.value();
        needles.push_back(expand(options_.fact, random, &fact));
        if (key < options_.asked) record.answers.push_back(fact.value);
      }
    }
    record.input = text::join(asked, " and ");
    record.context = scatter(std::move(threads), options_, random);
    return record;
  }

  Options options_;
};

void describe(Fields& field, NeedleSampler::Options& options) {
  describe(field, static_cast<GeneratedOptions&>(options));
  field("keys", options.keys).help("Keys per text").min(1);
  field("values", options.values).help("Values per key, each in a sentence of its own").min(1);
  field("asked", options.asked).help("Keys whose values the question asks for").min(1);
  field.check([&options] {
    if (options.asked <= options.keys) return;
    throw ArgumentError("asked", fmt::format("must be at most keys, which is {}", options.keys));
  });
}

// A key gets a value, and passes it on from key to key. The question asks for every key that has the value.
class TrackingSampler final : public GeneratedPool {
 public:
  struct Options : GeneratedOptions {
    Options() { name = "tracking"; }

    std::string link;
    std::int64_t chains = 1;
    std::int64_t hops = 4;
  };

  explicit TrackingSampler(Options options) : options_(std::move(options)) {
    check_sentence("link", options_.link);
    generate(options_, ruler_task(), [this](std::mt19937_64& random) { return make(random); });
  }

 private:
  Record make(std::mt19937_64& random) const {
    Names names(options_, random);
    Record record;
    std::vector<Thread> threads;
    for (std::int64_t chain = 0; chain < options_.chains; ++chain) {
      Fact fact{names.key(), names.value()};
      Thread& steps = threads.emplace_back(1, expand(options_.fact, random, &fact));
      record.input = fact.value;
      record.answers = {fact.key};
      for (std::int64_t hop = 0; hop < options_.hops; ++hop) {
        fact = {names.key(), fact.key};
        steps.push_back(expand(options_.link, random, &fact));
        record.answers.push_back(fact.key);
      }
    }
    record.context = scatter(std::move(threads), options_, random);
    return record;
  }

  Options options_;
};

void describe(Fields& field, TrackingSampler::Options& options) {
  describe(field, static_cast<GeneratedOptions&>(options));
  field("link", options.link)
      .help("The pattern of a sentence in which {key} takes over from the key {value}")
      .required();
  field("chains", options.chains).help("Values per text, of which one is asked about").min(1);
  field("hops", options.hops).help("Times that each value is passed on").min(0);
}

}  // namespace

void add_ruler_samplers(Registry& registry) {
  registry.add<TaskSampler, NeedleSampler>("ladon.memory.NeedleSampler")
      .help("Generates texts that hide the values of keys, and asks for those of some");
  registry.add<TaskSampler, TrackingSampler>("ladon.memory.TrackingSampler")
      .help("Generates texts in which values pass from key to key, and asks for all that hold one");
}

}  // namespace ladon::memory
