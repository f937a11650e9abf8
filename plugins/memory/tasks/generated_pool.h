#pragma once

// What the samplers share that make their texts from patterns.

#include <functional>
#include <random>
#include <set>
#include <string>
#include <string_view>

#include <ladon/fields.h>

#include "plugins/memory/tasks/task_pool.h"

namespace ladon::memory {

struct Fact {
  std::string key;
  std::string value;
};

/// Replaces {key} and {value} by the fact's, and each {a|b|c} by one of its choices. Other braces are text.
std::string expand(std::string_view pattern, std::mt19937_64& random, const Fact* fact = nullptr);

/// A text from `make` that is not yet among `used`, to which it is added. If there seems to be none, it throws an
/// ArgumentError about `argument` that begins with `shortage`.
std::string unused(std::set<std::string>& used, const char* argument, std::string_view shortage,
                   const std::function<std::string()>& make);

struct GeneratedOptions {
  std::string name = "retrieval";
  std::string key, value, fact, filler, prompt;
  std::int64_t fillers = 25;
  std::int64_t max_new_tokens = 8;
  bool chat_template = true;
  std::size_t train_size = 256;
  std::size_t validation_size = 64;
  std::size_t test_size = 200;
  std::uint64_t seed = 0;
};

void describe(Fields& field, GeneratedOptions& options);

/// Refuses a pattern that lacks {key} or {value} or has another field, and replaces {{word}} by its text.
void check_sentence(const char* argument, std::string& pattern);

/// A pool of one task, of which no text is in two splits.
class GeneratedPool : public TaskPool {
 protected:
  /// Checks the patterns in `options`, and then fills the splits with what `make` gives. `task` says how it is scored.
  void generate(GeneratedOptions& options, Task task, const std::function<Record(std::mt19937_64&)>& make);
};

}  // namespace ladon::memory
