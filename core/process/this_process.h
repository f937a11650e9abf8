#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

/// What the system knows about the calling process.
namespace ladon::this_process {

/// Its variables, as NAME=VALUE.
std::vector<std::string> environment();
/// The value of one of them. A variable that is empty counts as not set.
std::optional<std::string> variable(const char* name);

/// How many cores it may run on.
int core_count();
/// Which cores it may run on, as bytes that serve only to be compared.
std::string core_mask();

/// The children of its first thread, which is the one that adopts orphans. Empty if the kernel keeps no such list.
std::vector<pid_t> children();

}  // namespace ladon::this_process
