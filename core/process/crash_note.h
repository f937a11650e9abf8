#pragma once

#include <string>

#include "core/process/descriptor.h"

namespace ladon {

/// While it lives, a crash of this process or a call of exit() first appends `prefix` and the cause to a file. The
/// crash then takes its usual course, through any earlier handler. Only one may live at a time, and `file` must outlive
/// it.
class CrashNote {
 public:
  CrashNote(const Descriptor& file, const std::string& prefix);
  CrashNote(const CrashNote&) = delete;
  CrashNote& operator=(const CrashNote&) = delete;
  ~CrashNote();
};

}  // namespace ladon
