#include "apps/runner/job/operative_file.h"

#include <ladon/formats.h>
#include <ladon/log.h>

#include "core/process/descriptor.h"
#include "registry/instantiator.h"

namespace ladon {

OperativeFile::OperativeFile(const Registry& registry, const std::filesystem::path& folder, Readers readers)
    : registry_(registry), file_(folder / name), readers_(readers) {
  Operative& operative = Instantiator::of(registry).operative();
  written_ = operative.entries().size();  // A job that builds nothing needs no file.
  operative.on_change = [this, &operative] {
    // Beyond this many entries, the file is rewritten only when their number has doubled, so the cost stays linear.
    constexpr std::size_t written_at_once = 64;
    if (written_ < written_at_once || operative.entries().size() >= 2 * written_) write();
  };
}

OperativeFile::~OperativeFile() {
  Operative& operative = Instantiator::of(registry_).operative();
  operative.on_change = nullptr;
  if (operative.entries().size() > written_) write();
}

void OperativeFile::write() {
  const Value entries = Instantiator::of(registry_).operative().entries();
  written_ = entries.map().size();
  try {
    replace_file(file_, to_yaml(entries), readers_);
  } catch (const Error& error) {
    log::warn(error.what());  // The job can go on without this file.
  }
}

}  // namespace ladon
