#pragma once

#include <string>

#include <ladon/value.h>

// Notes for a key that the user has put in the wrong place.

namespace ladon {

inline constexpr const char* global_package_advice =
    "if this file is meant for the top of the config, make '# @package _global_' its first line";

/// "did you mean 'optimizer.lr'?" for the name `lr`, with the job's keys from the first level that has any. Otherwise
/// "".
std::string suggest_deeper_keys(const Value& root, const std::string& name);

}  // namespace ladon
