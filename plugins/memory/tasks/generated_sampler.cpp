#include <algorithm>
#include <random>
#include <set>

#include <fmt/format.h>

#include <ladon/torch/random.h>

#include "plugins/memory/targets.h"
#include "plugins/memory/tasks/task_pool.h"
#include "plugins/memory/tasks/template_fields.h"

namespace ladon::memory {
namespace {

// How many draws in a row may repeat an earlier one before a pattern counts as used up.
constexpr int most_repeats = 10000;

struct Fact {
  std::string key;
  std::string value;
};

// Replaces {key} and {value} by the fact's, and each {a|b|c} by one of its choices. Other braces are text.
std::string expand(std::string_view pattern, std::mt19937_64& random, const Fact* fact = nullptr) {
  std::string text;
  while (!pattern.empty()) {
    const std::size_t close = pattern.find('}');
    const std::size_t open = close == pattern.npos ? close : pattern.rfind('{', close);
    const std::string_view piece = pattern.substr(0, close == pattern.npos ? close : close + 1);
    pattern.remove_prefix(piece.size());
    std::string_view inside = open == pattern.npos ? "" : piece.substr(open + 1, close - open - 1);
    if (fact != nullptr && inside == "key") {
      inside = fact->key;
    } else if (fact != nullptr && inside == "value") {
      inside = fact->value;
    } else if (const auto bars = static_cast<std::size_t>(std::ranges::count(inside, '|')); bars > 0) {
      for (std::size_t skipped = random() % (bars + 1); skipped > 0; --skipped)
        inside.remove_prefix(inside.find('|') + 1);
      inside = inside.substr(0, inside.find('|'));
    } else {
      text += piece;
      continue;
    }
    text.append(piece.substr(0, open)).append(inside);
  }
  return text;
}

template <class Make>
std::string unused(std::set<std::string>& used, const char* argument, std::string_view shortage, const Make& make) {
  for (int attempt = 0; attempt < most_repeats; ++attempt) {
    if (const auto [text, is_new] = used.insert(make()); is_new) return *text;
  }
  throw ArgumentError(argument, fmt::format("{}: there are only {}", shortage, used.size()));
}

// Hides facts among filler sentences, and asks for the value of one key. The question comes last, so a policy has to
// choose what to keep before it knows which fact will matter.
class GeneratedSampler final : public TaskPool {
 public:
  struct Options {
    std::string name = "retrieval";
    std::string key, value, fact, filler, prompt;
    std::int64_t facts = 5;
    std::int64_t fillers = 25;
    std::int64_t max_new_tokens = 8;
    std::size_t train_size = 256;
    std::size_t validation_size = 64;
    std::size_t test_size = 200;
    std::uint64_t seed = 0;
  };

  explicit GeneratedSampler(Options options) : options_(std::move(options)) {
    check_fields("key", options_.key, {});
    check_fields("value", options_.value, {});
    check_fields("fact", options_.fact, {"key", "value"});
    check_fields("filler", options_.filler, {});
    check_fields("template", options_.prompt, prompt_fields());
    Task task;
    task.name = options_.name;
    task.prompt_template = options_.prompt;
    task.max_new_tokens = options_.max_new_tokens;
    // The test comes first, so that it stays the same when the other sizes change.
    add(Split::test, hold(task, make_records(0, options_.test_size, "test"), task.name));
    const std::size_t held_out = options_.validation_size;
    add(Split::validation, hold(task, make_records(0, held_out, "validation"), task.name));
    add(Split::train, hold(task, make_records(held_out, options_.train_size, "train"), task.name));
  }

 private:
  // Refuses an unknown field, and replaces {{word}} by the text that it stands for.
  static void check_fields(const char* argument, std::string& text, const std::vector<std::string>& known) {
    if (const auto fault = find_unknown_field(text, known)) throw ArgumentError(argument, fault->message, fault->notes);
    text = unescape_braces(text, known);
  }

  std::vector<Record> make_records(std::size_t first_row, std::size_t count, const std::string& split) {
    std::mt19937_64 random(derive_seed(options_.seed, split));
    const std::string argument = split + "_size";
    std::vector<Record> records(count);
    for (std::size_t row = first_row; Record& record : records) {
      unused(contexts_, argument.c_str(), "needs more different texts",
             [&] { return (record = make(random)).context; });
      record.row = row++;
    }
    return records;
  }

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
  std::set<std::string> contexts_;  // The contexts of all splits, so that no context is in two.
};

void describe(Fields& field, GeneratedSampler::Options& options) {
  field("name", options.name).help("The task's name in the results");
  field("key", options.key).help("The pattern of a key, in which {a|b|c} stands for one of those").required();
  field("value", options.value).help("The pattern of a value").required();
  field("fact", options.fact).help("The pattern of a sentence that states a {key} and its {value}").required();
  field("filler", options.filler).help("The pattern of the other sentences").required();
  field("template", options.prompt).help("The prompt, in which {input} is the key that is asked for").required();
  field("facts", options.facts).help("Facts per text").min(1);
  field("fillers", options.fillers).help("Other sentences per text").min(0);
  field("max_new_tokens", options.max_new_tokens).help("The longest answer").min(1);
  field("train_size", options.train_size).help("Texts to evolve on").min(1);
  field("validation_size", options.validation_size).help("Texts to choose the best checkpoint on").min(1);
  field("test_size", options.test_size).help("Texts to test on").min(1);
  field("seed", options.seed).help("Decides the texts; the job's seed does not");
  field.check([&options] {
    const auto require = [](const char* argument, const std::string& text, const char* mark) {
      if (text.find(mark) == std::string::npos) throw ArgumentError(argument, fmt::format("has no {}", mark));
    };
    require("fact", options.fact, "{key}");
    require("fact", options.fact, "{value}");
    require("template", options.prompt, "{context}");
    require("template", options.prompt, "{input}");
  });
}

}  // namespace

void add_generated_sampler(Registry& registry) {
  registry.add<TaskSampler, GeneratedSampler>("ladon.memory.GeneratedSampler")
      .help("Generates texts that hide facts among other sentences, and asks for one");
}

}  // namespace ladon::memory
