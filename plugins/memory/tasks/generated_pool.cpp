#include "plugins/memory/tasks/generated_pool.h"

#include <algorithm>

#include <fmt/format.h>

#include <ladon/torch/random.h>

#include "plugins/memory/tasks/template_fields.h"

namespace ladon::memory {
namespace {

// How many draws in a row may repeat an earlier one before a pattern counts as used up.
constexpr int most_repeats = 10000;

// Refuses a pattern that lacks one of its `fields` or has another, and replaces {{word}} by the text that it stands
// for.
void check_pattern(const char* argument, std::string& text, const std::vector<std::string>& fields) {
  for (const std::string& field : fields) {
    if (text.find("{" + field + "}") == text.npos) throw ArgumentError(argument, fmt::format("has no {{{}}}", field));
  }
  if (const auto fault = find_unknown_field(text, fields)) throw ArgumentError(argument, fault->message, fault->notes);
  text = unescape_braces(text, fields);
}

}  // namespace

std::string expand(std::string_view pattern, std::mt19937_64& random, const Fact* fact) {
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

std::string unused(std::set<std::string>& used, const char* argument, std::string_view shortage,
                   const std::function<std::string()>& make) {
  for (int attempt = 0; attempt < most_repeats; ++attempt) {
    if (const auto [text, is_new] = used.insert(make()); is_new) return *text;
  }
  throw ArgumentError(argument, fmt::format("{}: there are only {}", shortage, used.size()));
}

void describe(Fields& field, GeneratedOptions& options) {
  field("name", options.name).help("The task's name in the results");
  field("key", options.key).help("The pattern of a key, in which {a|b|c} stands for one of those").required();
  field("value", options.value).help("The pattern of a value").required();
  field("fact", options.fact).help("The pattern of a sentence that states a {key} and its {value}").required();
  field("filler", options.filler).help("The pattern of the other sentences").required();
  field("template", options.prompt).help("The prompt, in which {input} is what is asked about").required();
  field("fillers", options.fillers).help("Other sentences per text").min(0);
  field("max_new_tokens", options.max_new_tokens).help("The longest answer").min(1);
  field("chat_template", options.chat_template).help("False keeps the prompt plain, even if the evaluator has one");
  field("train_size", options.train_size).help("Texts to evolve on").min(1);
  field("validation_size", options.validation_size).help("Texts to choose the best checkpoint on").min(1);
  field("test_size", options.test_size).help("Texts to test on").min(1);
  field("seed", options.seed).help("Decides the texts; the job's seed does not");
}

void check_sentence(const char* argument, std::string& pattern) { check_pattern(argument, pattern, {"key", "value"}); }

void GeneratedPool::generate(GeneratedOptions& options, Task task,
                             const std::function<Record(std::mt19937_64&)>& make) {
  check_pattern("key", options.key, {});
  check_pattern("value", options.value, {});
  check_sentence("fact", options.fact);
  check_pattern("filler", options.filler, {});
  check_pattern("template", options.prompt, prompt_fields());
  task.name = options.name;
  task.prompt_template = options.prompt;
  task.max_new_tokens = options.max_new_tokens;
  task.chat_template = options.chat_template;

  std::set<std::string> contexts;
  const auto fill = [&](Split split, const std::string& name, std::size_t first_row, std::size_t count) {
    std::mt19937_64 random(derive_seed(options.seed, name));
    const std::string argument = name + "_size";
    std::vector<Record> records(count);
    for (std::size_t row = first_row; Record& record : records) {
      unused(contexts, argument.c_str(), "needs more different texts", [&] { return (record = make(random)).context; });
      record.row = row++;
    }
    add(split, hold(task, std::move(records), task.name));
  };
  // The test comes first, so that it stays the same when the other sizes change.
  fill(Split::test, "test", 0, options.test_size);
  fill(Split::validation, "validation", 0, options.validation_size);
  fill(Split::train, "train", options.validation_size, options.train_size);
}

}  // namespace ladon::memory
