// The one symbol that this library exports. It is plain C, so one build serves every version of Python.

#include <map>
#include <mutex>

#include <ladon/error.h>
#include <ladon/formats.h>

#include "apps/python/binding/functions.h"
#include "apps/python/binding/pickle.h"

namespace ladon::binding {
namespace {

Value outcome_of(const char* name, const char* arguments) try {
  static const std::map<std::string, Value (*)(const Map&)> functions = {
      {"compose", compose_config}, {"log_metrics", log_metrics}, {"results", read_results}};
  static std::mutex mutex;  // The functions keep state.
  const std::scoped_lock lock(mutex);
  return List{"result", functions.at(name)(parse_json(arguments, "<arguments>").map())};
} catch (const ConfigError& error) {
  return List{"ConfigError", error.what()};
} catch (const std::exception& error) {
  return List{"Error", error.what()};
}

}  // namespace

std::vector<std::string> strings_of(const Map& arguments, const char* name) {
  std::vector<std::string> strings;
  for (const Value& element : arguments.find(name)->list()) strings.push_back(element.string());
  return strings;
}

}  // namespace ladon::binding

/// Calls a function of functions.h with a JSON object. Returns a pickle of `size` bytes that holds "result" and the
/// result, or the name of an error's class and its message. It is valid until this thread's next call.
extern "C" const char* ladon_call(const char* name, const char* arguments, std::size_t* size) {
  thread_local std::string reply;
  reply = ladon::binding::to_pickle(ladon::binding::outcome_of(name, arguments));
  *size = reply.size();
  return reply.data();
}
