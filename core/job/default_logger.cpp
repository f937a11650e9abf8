#include "core/job/default_logger.h"

#include <dlfcn.h>

#include <atomic>

#include <spdlog/spdlog.h>

namespace ladon::default_logger {
namespace {

/// The functions of one copy of spdlog.
struct Spdlog {
  decltype(&spdlog::default_logger) get;
  decltype(&spdlog::set_default_logger) set;
};

constexpr Spdlog own_copy = {&spdlog::default_logger, &spdlog::set_default_logger};

/// The shared library that ladon's copy matches, or null unless the process has already loaded it.
const Spdlog* shared_copy() {
  constexpr const char* soname = LADON_SPDLOG_SONAME;
  void* library = *soname != '\0' ? dlopen(soname, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (library == nullptr) return nullptr;
  static const Spdlog shared = {reinterpret_cast<decltype(Spdlog::get)>(dlsym(library, "_ZN6spdlog14default_loggerEv")),
                                reinterpret_cast<decltype(Spdlog::set)>(
                                    dlsym(library, "_ZN6spdlog18set_default_loggerESt10shared_ptrINS_6loggerEE"))};
  return shared.get != nullptr && shared.set != nullptr ? &shared : nullptr;
}

std::atomic<const Spdlog*>& copy_in_use() {
  static std::atomic<const Spdlog*> copy = [] {
    const Spdlog* shared = shared_copy();
    return shared != nullptr ? shared : &own_copy;
  }();
  return copy;
}

}  // namespace

std::shared_ptr<spdlog::logger> get() { return copy_in_use().load()->get(); }

void set(std::shared_ptr<spdlog::logger> logger) { copy_in_use().load()->set(std::move(logger)); }

void share() {
  if (copy_in_use() != &own_copy) return;
  if (const Spdlog* shared = shared_copy()) {
    shared->set(own_copy.get());
    copy_in_use() = shared;
  }
}

}  // namespace ladon::default_logger
