// The resolvers that every config has: OmegaConf's oc.*, Hydra's now and hydra, and ladon's eval and ladon.

#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include <fmt/format.h>

#include <ladon/formats.h>

#include "core/config/eval/eval.h"
#include "core/config/fail.h"
#include "core/config/formats/source.h"
#include "core/config/interpolation/evaluator.h"
#include "core/config/python/spelling.h"
#include "core/text/text.h"

namespace ladon::interpolation {
namespace {

/// One call of a resolver, with its arguments counted.
class Call {
 public:
  /// `usage` is as in "oc.env:NAME[,DEFAULT]": one argument, and a second where there are brackets.
  Call(Evaluator& evaluator, const PlacePtr& at, const std::vector<PlacePtr>& arguments, std::string_view usage)
      : evaluator_(evaluator), at_(at), arguments_(arguments), usage_(usage) {
    if (arguments.empty() || arguments.size() > (text::is_one_of('[', usage) ? 2U : 1U)) {
      evaluator.fail(at, fmt::format("expected ${{{}}}, found {} arguments", usage, arguments.size()),
                     {arguments.empty() ? "" : "an argument that contains a comma needs quotes"});
    }
  }

  const std::string& string(std::size_t index = 0) const {
    const Value& argument = evaluator_.value(arguments_[index]);
    if (!argument.is_string()) {
      evaluator_.fail(at_, fmt::format("expected a string in ${{{}}}, found {}", usage_, found(argument)));
    }
    return argument.string();
  }

 private:
  Evaluator& evaluator_;
  const PlacePtr& at_;
  const std::vector<PlacePtr>& arguments_;
  std::string_view usage_;
};

using Nodes = std::vector<PlacePtr>;

/// The node that a selection stands for; null when there is none or it is `???`.
PlacePtr present(Evaluator& evaluator, const Selection& selection) {
  if (!selection.place) return nullptr;
  PlacePtr target = evaluator.follow(selection.place);
  return !target->is_final && evaluator.value(target).is_missing() ? nullptr : target;
}

PlacePtr env(Evaluator& evaluator, const PlacePtr& at, const Nodes& arguments) {
  const std::string name = Call(evaluator, at, arguments, "oc.env:NAME[,DEFAULT]").string();
  if (const char* set = std::getenv(name.c_str())) return evaluator.result(at, set);
  if (arguments.size() == 1) {
    evaluator.fail(at, fmt::format("the environment variable '{}' is not set", name),
                   {fmt::format("set it, or give a default: ${{oc.env:{},DEFAULT}}", name)});
  }
  const Value& fallback = evaluator.value(arguments[1]);
  return evaluator.result(at, fallback.is_null() ? fallback : python::str(fallback));
}

PlacePtr select(Evaluator& evaluator, const PlacePtr& at, const Nodes& arguments) {
  const std::string key = Call(evaluator, at, arguments, "oc.select:KEY[,DEFAULT]").string();
  const Selection selection = evaluator.select_from(at, key, Keys::text_only);
  const bool misreads_list =
      !selection.place && selection.last && selection.last->value.is_list() && !python::parse_int(selection.step);
  if (misreads_list || (!selection.place && !selection.last)) {
    evaluator.fail(at, fmt::format("cannot select '{}': {}", key, selection.explain().message));
  }
  if (PlacePtr target = present(evaluator, selection)) return target;
  return arguments.size() > 1 ? arguments[1] : evaluator.result(at, nullptr);
}

PlacePtr decode(Evaluator& evaluator, const PlacePtr& at, const Nodes& arguments) {
  const Call call(evaluator, at, arguments, "oc.decode:TEXT");
  if (evaluator.value(arguments[0]).is_null()) return arguments[0];
  return evaluator.evaluate(parse_argument(call.string(), at->value.origin()), at);
}

PlacePtr create(Evaluator& evaluator, const PlacePtr& at, const Nodes& arguments) {
  const Call call(evaluator, at, arguments, "oc.create:VALUE");
  Value content = evaluator.value(arguments[0]);
  if (content.is_string()) {
    try {
      content = parse_yaml(content.string(), "the text");
    } catch (const ConfigError& error) {
      evaluator.fail(at, "oc.create cannot read its text: " + error.diagnostic().message);
    }
    if (content.is_null()) content = Map();
    if (content.is_string()) content = Map{{content, nullptr}};
    set_origins(content, at->value.origin());
  }
  if (!content.is_container() && !content.is_null()) {
    evaluator.fail(at, "expected a list or a map for oc.create, found " + found(content));
  }
  return evaluator.result(at, std::move(content), false);
}

PlacePtr deprecated(Evaluator& evaluator, const PlacePtr& at, const Nodes& arguments) {
  const Call call(evaluator, at, arguments, "oc.deprecated:KEY[,MESSAGE]");
  PlacePtr target = evaluator.reference(at, call.string());
  std::string message = arguments.size() > 1 ? call.string(1) : "'$OLD_KEY' is deprecated; use '$NEW_KEY'";
  message = text::replace_all(text::replace_all(message, "$OLD_KEY", at->full_key()), "$NEW_KEY", target->full_key());
  std::fputs(fmt::format("warning: {}\n", text::printable(message)).c_str(), stderr);
  return target;
}

PlacePtr map_argument(Evaluator& evaluator, const PlacePtr& at, const Nodes& arguments, std::string_view usage) {
  const std::string key = Call(evaluator, at, arguments, usage).string();
  const Selection selection = evaluator.select_from(at, key);
  PlacePtr map = selection.place ? evaluator.follow(selection.place) : evaluator.reference(at, key);
  if (!map->value.is_map()) evaluator.fail(at, fmt::format("expected a map at '{}', found {}", key, found(map->value)));
  return map;
}

PlacePtr keys(Evaluator& evaluator, const PlacePtr& at, const Nodes& arguments) {
  const PlacePtr map = map_argument(evaluator, at, arguments, "oc.dict.keys:KEY");
  List list;
  for (const auto& [key, value] : map->value.map()) list.push_back(key);
  return evaluator.result(at, std::move(list));
}

/// A list of references, so that each value is still read only when it is needed.
PlacePtr values(Evaluator& evaluator, const PlacePtr& at, const Nodes& arguments) {
  const PlacePtr map = map_argument(evaluator, at, arguments, "oc.dict.values:KEY");
  const std::string& key = evaluator.value(arguments[0]).string();
  List list;
  for (const auto& [name, value] : map->value.map()) {
    list.emplace_back(fmt::format("${{{}{}.{}}}", key.starts_with('.') ? "." : "", key, python::str(name)));
    list.back().set_origin(at->value.origin());
  }
  return evaluator.result(at, std::move(list), false);
}

PlacePtr now(Evaluator& evaluator, const PlacePtr& at, const Nodes& arguments) {
  const std::string pattern = Call(evaluator, at, arguments, "now:FORMAT").string();
  const auto microseconds = std::chrono::floor<std::chrono::microseconds>(at->scope->now.time_since_epoch()).count();
  const std::time_t seconds = microseconds / 1'000'000;
  std::tm local{};
  localtime_r(&seconds, &local);

  std::string out;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const std::size_t letter = pattern[i] == '%' ? pattern.find_first_not_of("-_0^#", i + 1) : std::string::npos;
    if (letter == std::string::npos) {
      out += pattern[i];
      continue;
    }
    const std::string field = pattern.substr(i, letter - i + 1);
    std::array<char, 128> spelled{};
    std::strftime(spelled.data(), spelled.size(), field.c_str(), &local);
    // Python adds %f, and its local time has no zone.
    out += field == "%f"                    ? fmt::format("{:06}", microseconds % 1'000'000)
           : field == "%z" || field == "%Z" ? ""
                                            : spelled.data();
    i = letter;
  }
  return evaluator.result(at, std::move(out));
}

PlacePtr setting(Evaluator& evaluator, const PlacePtr& at, const Nodes& arguments, const std::string& node) {
  const std::string usage = node + ":KEY";
  const std::string key = Call(evaluator, at, arguments, usage).string();
  const Selection settings = evaluator.select(at->scope->settings ? at->scope->settings : root_of(at), {node});
  if (!settings.place) evaluator.fail(at, fmt::format("${{{}}} works only in a composed config", usage));
  const Selection selection = evaluator.select(settings.place, split_path(key), Keys::text_only);
  if (PlacePtr target = present(evaluator, selection)) return target;
  // Hydra gives null for a key that it does not have.
  return selection.place || node == "hydra" ? evaluator.result(at, nullptr)
                                            : evaluator.reference(settings.place, node + "." + key);
}

PlacePtr hydra(Evaluator& evaluator, const PlacePtr& at, const Nodes& arguments) {
  return setting(evaluator, at, arguments, "hydra");
}

PlacePtr ladon(Evaluator& evaluator, const PlacePtr& at, const Nodes& arguments) {
  return setting(evaluator, at, arguments, "ladon");
}

PlacePtr evaluate(Evaluator& evaluator, const PlacePtr& at, const Nodes& arguments) {
  const Call call(evaluator, at, arguments, "eval:EXPRESSION");
  const std::string source = python::str(evaluator.resolve(arguments[0]));
  Value value;
  try {
    value = eval::evaluate(source, evaluator.budget());
  } catch (const ConfigError& error) {
    evaluator.fail(
        at,
        fmt::format("cannot evaluate '{}': {}", text::printable(text::shorten(source, 80)), error.diagnostic().message),
        error.diagnostic().notes);
  }
  return evaluator.result(at, std::move(value));
}

}  // namespace

const std::map<std::string, BuiltinResolver, std::less<>>& builtin_resolvers() {
  static const std::map<std::string, BuiltinResolver, std::less<>> all = {{"eval", evaluate},
                                                                          {"hydra", hydra},
                                                                          {"ladon", ladon},
                                                                          {"now", now},
                                                                          {"oc.create", create},
                                                                          {"oc.decode", decode},
                                                                          {"oc.deprecated", deprecated},
                                                                          {"oc.dict.keys", keys},
                                                                          {"oc.dict.values", values},
                                                                          {"oc.env", env},
                                                                          {"oc.select", select}};
  return all;
}

}  // namespace ladon::interpolation
