#pragma once

namespace ladon {

/// Logs how to attach to this process, and returns once a debugger has.
void wait_for_debugger();

}  // namespace ladon
