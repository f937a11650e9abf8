#include "plugins/hub/settings.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include <ladon/error.h>
#include <ladon/files.h>

#include "core/process/this_process.h"
#include "core/text/text.h"

namespace ladon::hub {
namespace {

namespace fs = std::filesystem;
using Names = std::initializer_list<const char*>;

// The first of the variables that is set and not empty.
std::optional<std::string> variable(Names names) {
  for (const char* name : names) {
    if (std::optional<std::string> value = this_process::variable(name)) return value;
  }
  return std::nullopt;
}

bool is_on(Names names) {
  const std::string value = text::lower(variable(names).value_or(""));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

// As Python's expanduser and expandvars: `~`, `$NAME` and `${NAME}`. A name that is not set stays.
std::string expanded(std::string path) {
  if (path == "~" || path.starts_with("~/")) path.replace(0, 1, variable({"HOME"}).value_or("."));
  for (std::size_t at = 0; (at = path.find('$', at)) != std::string::npos;) {
    const std::size_t braces = path[at + 1] == '{' ? 1 : 0;
    const std::size_t first = at + 1 + braces;
    std::size_t end = first;
    while (text::is_word(path[end])) ++end;
    const char* value =
        braces == 0 || path[end] == '}' ? std::getenv(path.substr(first, end - first).c_str()) : nullptr;
    if (value != nullptr) path.replace(at, end + braces - at, value);
    at += value != nullptr ? std::string_view(value).size() : 1;
  }
  return path;
}

fs::path path_variable(Names names, const fs::path& fallback) {
  return expanded(variable(names).value_or(fallback.string()));
}

std::chrono::seconds seconds_variable(const char* name, std::chrono::seconds fallback) {
  const std::string given = variable({name}).value_or("0");
  const std::optional<std::uint64_t> seconds = text::parse<std::uint64_t>(given);
  if (!seconds) throw Error(fmt::format("{} must be a whole number of seconds, found '{}'", name, given));
  return *seconds == 0 ? fallback : std::chrono::seconds(std::min<std::uint64_t>(*seconds, INT32_MAX));
}

std::string read_token(const fs::path& home) {
  if (is_on({"HF_HUB_DISABLE_IMPLICIT_TOKEN"})) return "";
  const fs::path file = path_variable({"HF_TOKEN_PATH"}, home / "token");
  std::string token = variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"}).value_or("");
  if (token.empty() && fs::is_regular_file(file)) token = read_file(file);
  std::erase_if(token, [](char c) { return text::is_one_of(c, " \t\r\n"); });
  return token;
}

}  // namespace

Settings Settings::from_environment() {
  Settings settings;
  settings.endpoint = variable({"HF_ENDPOINT"}).value_or(settings.endpoint);
  while (settings.endpoint.ends_with('/')) settings.endpoint.pop_back();

  const fs::path home = path_variable({"HF_HOME"}, path_variable({"XDG_CACHE_HOME"}, "~/.cache") / "huggingface");
  settings.cache = path_variable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, home / "hub");
  settings.token = read_token(home);
  settings.offline = is_on({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"});
  settings.metadata_timeout = seconds_variable("HF_HUB_ETAG_TIMEOUT", settings.metadata_timeout);
  settings.download_timeout = seconds_variable("HF_HUB_DOWNLOAD_TIMEOUT", settings.download_timeout);
  return settings;
}

}  // namespace ladon::hub
