#include "apps/runner/job/questions.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <mutex>

#include <ladon/files.h>

#include "apps/runner/job/devices.h"
#include "core/compose/apply_override.h"
#include "core/config/interpolation/evaluator.h"
#include "core/config/tree/any_node.h"
#include "core/text/text.h"

namespace ladon {
namespace {

/// A job in the background would be suspended by reading. tcgetpgrp fails for a terminal that is not this
/// session's own, as under torchrun, and such a terminal can be read safely.
bool has_terminal() {
  const pid_t foreground = tcgetpgrp(STDIN_FILENO);
  return isatty(STDIN_FILENO) != 0 && isatty(STDERR_FILENO) != 0 && (foreground < 0 || foreground == getpgrp());
}

/// Reads without a buffer, since the next line may be for another rank. Returns an empty line at the end of the input.
std::string read_line() {
  std::string line;
  for (char letter = 0; read(STDIN_FILENO, &letter, 1) == 1 && letter != '\n';) line += letter;
  return std::string(text::trim(line));
}

/// Asks until an answer fits. Returns false if the user gives up.
bool ask(JobPlan& plan, const std::string& key) {
  if (key.starts_with("hydra.") || key.starts_with("ladon.")) return false;
  while (true) {
    std::cerr << text::printable(key) + " has no value yet (???). Enter one, or nothing to give up: ";
    const std::string answer = read_line();
    if (answer.empty() || answer == "???") return false;
    try {
      const Override override = parse_override(text::join(split_path(key), ".") + "=" + answer);
      refuse_sweeps({override});
      JobPlan answered = plan;
      answered.apply(override);
      plan = std::move(answered);
      return true;
    } catch (const ConfigError& error) {
      std::cerr << error.what() << '\n';
    }
  }
}

/// The `???` keys that the job is certain to read. Empty if anything else is wrong too, since the user should hear that
/// before typing.
std::vector<std::string> needed_missing_keys(const Composition& composition, const Runnable& runnable) {
  std::vector<std::string> keys;
  for (const Fault& fault : runnable.find_faults(with_device(composition, 0))) {
    if (!fault.is_certain) continue;
    const std::optional<std::string> key = interpolation::MissingValue::key_in(fault.diagnostic);
    if (!key) return {};
    if (std::ranges::find(keys, *key) == keys.end()) keys.push_back(*key);
  }
  return keys;
}

Value answer_in_folder(const std::filesystem::path& folder, const detail::Scope& scope, const std::string& key) {
  const FileLock turn(folder / ".ladon/question.lock");
  JobPlan plan = plan_resume(folder, {}, scope);
  const auto recorded = [&] {
    const Value* value = find_written(plan.composition.root, split_path(key));
    return value != nullptr ? *value : Value("???");
  };
  if (recorded().is_missing() && has_terminal() && ask(plan, key)) describe_job(plan, folder);
  return recorded();
}

}  // namespace

bool takes_questions(const Composition& composition, const Runnable& runnable) {
  return runnable.traits().needs_missing_values && composition.whole()["hydra.job.num"].written().is_missing();
}

void ask_before_start(JobPlan& plan, const Runnable& runnable) {
  if (!has_terminal() || !takes_questions(plan.composition, runnable)) return;
  // An answer may name a target, or refer to a value, that leads to more questions.
  while (any_node(plan.composition.job().written(), [](const Value& value) { return value.is_missing(); })) {
    const std::vector<std::string> keys = needed_missing_keys(plan.composition, runnable);
    if (keys.empty() || !std::ranges::all_of(keys, [&](const std::string& key) { return ask(plan, key); })) return;
  }
}

std::function<Value(const std::string&)> ask_while_running(std::filesystem::path folder, detail::Scope scope) {
  struct Answers {
    std::mutex mutex;
    std::map<std::string, Value> by_key;
  };
  return [folder = std::move(folder), scope = std::move(scope),
          answers = std::make_shared<Answers>()](const std::string& key) {
    const std::scoped_lock lock(answers->mutex);
    if (!answers->by_key.contains(key)) answers->by_key[key] = answer_in_folder(folder, scope, key);
    return answers->by_key[key];
  };
}

}  // namespace ladon
