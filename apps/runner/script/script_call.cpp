#include "apps/runner/script/script_call.h"

#include <algorithm>
#include <cstdlib>

#include "apps/runner/script/wire.h"
#include "core/config/fail.h"
#include "core/text/text.h"

namespace ladon {

std::optional<ScriptCall> ScriptCall::take_from(const std::vector<std::string>& words) {
  const char* variable = std::getenv("LADON_SCRIPT");
  if (variable == nullptr) return std::nullopt;
  const std::vector<std::string> counts = text::split(variable, ' ');
  unsetenv("LADON_SCRIPT");
  const int python = text::parse<int>(counts.front()).value_or(0);
  const int script = text::parse<int>(counts.back()).value_or(0);
  if (counts.size() != 2 || python < 1 || script < 1 || script > std::ssize(words) - python)
    fail({}, "the environment variable LADON_SCRIPT is for `python -m ladon` to set");
  const auto first = words.begin() + python;
  return ScriptCall{
      {words.begin(), first}, {first, first + script}, {first + script, words.end()}, std::filesystem::current_path()};
}

ScriptCall ScriptCall::from_value(const Value& stored) {
  const auto words = [&](std::string_view name) {
    std::vector<std::string> texts;
    for (const Value& word : wire::field(stored, name).list()) texts.push_back(word.string());
    return texts;
  };
  ScriptCall call{words("python"), words("script"), words("arguments"), wire::field(stored, "cwd").string()};
  if (call.python.empty() || call.script.empty()) throw Error("the description of a script names none");
  return call;
}

Value ScriptCall::to_value() const {
  return Map{{"python", List(python.begin(), python.end())},
             {"script", List(script.begin(), script.end())},
             {"arguments", List(arguments.begin(), arguments.end())},
             {"cwd", cwd.string()}};
}

std::vector<std::string> ScriptCall::words() const {
  std::vector<std::string> all = python;
  all.insert(all.end(), script.begin(), script.end());
  all.insert(all.end(), arguments.begin(), arguments.end());
  return all;
}

std::string program_of(const std::vector<std::string>& line) {
  const auto end = std::ranges::find(line, "--");
  const auto flag = std::adjacent_find(line.begin(), end, [](const std::string& word, const std::string& next) {
    return word.starts_with('-') && !word.starts_with("--") && word.ends_with('m') && next == "ladon";
  });
  return text::shell_words({line.begin(), flag != end ? flag + 2 : line.begin() + 1});
}

}  // namespace ladon
