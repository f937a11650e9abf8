#include "core/job/debugger.h"

#include <sys/prctl.h>

#include <thread>

#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/log.h>

#include "core/ranks/network.h"

namespace ladon {

void wait_for_debugger() {
  // Many systems let a user trace only the debugger's own children.
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  log::warn(fmt::format("Waiting for a debugger. On {}, run: gdb -p {}", network::host_name(), getpid()));
  while (read_file("/proc/self/status").find("TracerPid:\t0\n") != std::string::npos)
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

}  // namespace ladon
