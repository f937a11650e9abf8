#pragma once

#include <filesystem>
#include <optional>

#include "core/job/identity/checkout.h"

namespace ladon {

/// The code that the job in `folder` last ran with, by its own record or by that of the sweep above it. Empty if
/// neither has one that this user can read.
std::optional<CodeVersion> code_of_job(const std::filesystem::path& folder);

}  // namespace ladon
