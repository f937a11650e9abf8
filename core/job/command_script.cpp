#include "core/job/command_script.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/process/this_process.h"
#include "core/text/text.h"

namespace ladon {

std::vector<std::string> command_words(const std::vector<std::string>& line) {
  const auto mark = std::ranges::find(line, "--");
  return {mark + (mark != line.end() ? 1 : 0), line.end()};
}

std::string command_script(const std::vector<std::string>& command, const std::filesystem::path& working_folder) {
  std::string script = "#!/bin/sh\n";
  if (const std::optional<std::string> plugins = this_process::variable("LADON_PLUGIN_PATH"))
    script += fmt::format("export LADON_PLUGIN_PATH={}\n", text::shell_quote(*plugins));
  const auto mark = std::ranges::find(command, "--");
  if (mark != command.end()) {
    script += "for word; do [ \"$word\" = -- ] && break; done\n";
    script += fmt::format("[ $# -gt 0 ] && [ \"$word\" = -- ] ||\n  set -- \"$@\" {}\n",
                          text::shell_words({mark, command.end()}));
  }
  return script + fmt::format("cd {} &&\n  exec {} \"$@\"\n", text::shell_quote(working_folder.string()),
                              text::shell_words({command.begin(), mark}));
}

}  // namespace ladon
