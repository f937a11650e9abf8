#pragma once

// Finds what an earlier run wrote in its folder. Names are relative to the folder. ladon's `.ladon` and `previous` are
// left out, and so is any other run that lies within.

#include <filesystem>
#include <string>
#include <vector>

namespace ladon {

/// For a folder that is ladon's alone: its files and whole subfolders. Of a subfolder that holds another run or the
/// working folder, it lists the rest.
std::vector<std::string> all_run_files(const std::filesystem::path& folder);

/// For a folder that also holds the user's files: those that were last written between the two times, outside hidden
/// folders. Since the folder may be a whole project, only the 100,000 entries nearest to its top are looked at.
std::vector<std::string> files_written_between(const std::filesystem::path& folder,
                                               std::filesystem::file_time_type begin,
                                               std::filesystem::file_time_type end);

}  // namespace ladon
