#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ladon {

/// What follows `--` in one of ladon's own command lines.
std::vector<std::string> command_words(const std::vector<std::string>& line);

/// The text of cmd.sh, which runs ladon's `command` line again from `working_folder`. The script's own arguments go to
/// ladon, and a `-- COMMAND` among them replaces the job's, as it does after --resume.
std::string command_script(const std::vector<std::string>& command, const std::filesystem::path& working_folder);

}  // namespace ladon
