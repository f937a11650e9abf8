#pragma once

#include <string>

namespace ladon {

// The code that turns completion for `program` on and off in bash, zsh or fish. Any other shell is a ConfigError.
std::string install_script(const std::string& shell, const std::string& program);
std::string uninstall_script(const std::string& shell, const std::string& program);

}  // namespace ladon
