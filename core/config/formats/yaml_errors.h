#pragma once

#include <cstddef>

#include <yaml-cpp/exceptions.h>

#include "core/config/formats/source.h"

namespace ladon {

/// Throws a ConfigError that gives yaml-cpp's complaint in plain words, with its likely cause. `last_node` is the
/// offset of the last node that yaml-cpp read.
[[noreturn]] void explain_yaml_error(const YAML::Exception& error, const SourcePtr& source, std::size_t last_node);

}  // namespace ladon
