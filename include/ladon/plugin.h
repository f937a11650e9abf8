#pragma once

#include <ladon/registry.h>

namespace ladon {

/// What a plugin and its host must agree on. The number rises whenever a public type changes its layout.
inline constexpr const char* plugin_abi =
    "ladon ABI 2, "
#if defined(_LIBCPP_VERSION)
    "libc++";
#elif defined(_GLIBCXX_DEBUG)
    "libstdc++ in debug mode";
#elif _GLIBCXX_USE_CXX11_ABI
    "libstdc++";
#else
    "libstdc++ with the old string ABI";
#endif

}  // namespace ladon

/// Opens the function that registers a plugin's targets. Use it once per plugin, outside any namespace:
///
///     LADON_PLUGIN(registry) { registry.add<Schedule, Warmup>("demo.Warmup"); }
// NOLINTBEGIN(bugprone-macro-parentheses)
#define LADON_PLUGIN(registry)                                                                             \
  extern "C" [[gnu::visibility("default")]] const char* ladon_plugin_abi() { return ::ladon::plugin_abi; } \
  extern "C" [[gnu::visibility("default")]] void ladon_plugin_register(::ladon::Registry& registry)
// NOLINTEND(bugprone-macro-parentheses)
