#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <ladon/origin.h>

namespace ladon {

/// What went wrong, where, and what to do about it. Only `message` is required.
struct Diagnostic {
  std::string message;
  Origin origin;
  std::string key;                 ///< The full config key that the fault is in.
  std::vector<std::string> notes;  ///< One line each: the fix, the nearest name, how ladon got there.

  /// The one layout of every error:
  ///
  ///     conf/db.yaml:3: db.port: expected an integer, found the string 'high'
  ///       3 | port: high
  ///         |       ^
  ///       a note
  std::string str() const;
};

/// A failure while a job runs. It ends ladon with exit status 1, as does any other std::exception.
class Error : public std::runtime_error {
 public:
  explicit Error(std::string message);
  explicit Error(Diagnostic diagnostic);

  const Diagnostic& diagnostic() const { return *diagnostic_; }

 private:
  std::shared_ptr<const Diagnostic> diagnostic_;  // Shared, since copying an exception must not throw.
};

/// A bad command line or config. It ends ladon with exit status 2.
class ConfigError : public Error {
 public:
  using Error::Error;
};

/// Thrown by a target's constructor to blame one of its arguments. `instantiate` turns it into a ConfigError that
/// points at the file and line where the argument's value was written.
class ArgumentError : public ConfigError {
 public:
  /// `argument` may be a dotted path into nested options.
  ArgumentError(std::string argument, std::string message, std::vector<std::string> notes = {});
};

// Notes for a name that is not among `known`. They may be empty, and diagnostics leave empty notes out.

/// "did you mean 'x'?", when one is near.
std::string did_you_mean(std::string_view name, const std::vector<std::string>& known);
/// The same, or else all of them (the first of many) after `label`, as in "options: a, b".
std::string suggest(std::string_view name, const std::vector<std::string>& known, std::string_view label);

}  // namespace ladon
