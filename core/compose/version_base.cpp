#include "core/compose/version_base.h"

#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/tree/edit.h"
#include "core/text/text.h"

namespace ladon {

VersionBase::VersionBase(std::string_view release) {
  if (!release.empty()) release_ = release;
  if (release_ == "1.1" || release_ == "1.2" || release_ == "1.3") return;
  fail({}, fmt::format("expected 1.1, 1.2 or 1.3 as the version base, found '{}'", text::printable(release_)),
       {release_ == "1.0" ? "1.1 also reads the keywords of Hydra 1.0" : ""});
}

VersionBase VersionBase::of(const Value& root) {
  const Value* release = find_written(root, {"hydra", "runtime", "version_base"});
  return VersionBase(release != nullptr && release->is_string() ? release->string() : "");
}

}  // namespace ladon
