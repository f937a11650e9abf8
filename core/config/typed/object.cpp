#include <cxxabi.h>

#include <cstdlib>

#include <ladon/object.h>

#include "core/text/text.h"

namespace ladon {

std::string type_name(const std::type_info& type) {
  const auto release = [](char* name) { std::free(name); };
  const std::unique_ptr<char, decltype(release)> name(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr));
  return name ? text::replace_all(name.get(), "(anonymous namespace)::", "") : type.name();
}

Argument::Argument(std::string argument_name, Value value)
    : name(std::move(argument_name)), content(std::move(value)) {}

void* Builder::build_unique(const Config& node, const std::type_info& /*interface*/) {
  throw node.error("this builder builds nothing for a std::unique_ptr", {"use a ladon::Registry"});
}

std::string Builder::interface_of(const Config& node) {
  throw node.error("this builder builds nothing for a std::variant", {"use a ladon::Registry"});
}

}  // namespace ladon
