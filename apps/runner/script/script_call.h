#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <ladon/value.h>

namespace ladon {

/// How a Python script is started: `python -m ladon train.py lr=0.1`, in three parts.
struct ScriptCall {
  std::vector<std::string> python;     ///< The interpreter with its flags, and `-m ladon`.
  std::vector<std::string> script;     ///< A file, or `-m MODULE`.
  std::vector<std::string> arguments;  ///< The script's sys.argv[1:].
  std::filesystem::path cwd;

  /// The call that this process's command line is, if `python -m ladon` has replaced itself by this program. It then
  /// says in LADON_SCRIPT how many words the first two parts have. The variable is removed.
  static std::optional<ScriptCall> take_from(const std::vector<std::string>& words);
  /// Throws Error for a value that to_value has not made.
  static ScriptCall from_value(const Value& stored);
  Value to_value() const;

  std::vector<std::string> words() const;
  const std::string& name() const { return script.back(); }
};

/// How to start ladon again, for advice such as "ladon --resume DIR": the first of a command line's words, or those up
/// to `-m ladon`. It has a shell's quotes.
std::string program_of(const std::vector<std::string>& line);

}  // namespace ladon
