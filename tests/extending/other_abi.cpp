#include <cstdlib>

extern "C" const char* ladon_plugin_abi() { return "ladon ABI 0"; }
extern "C" void ladon_plugin_register() { std::abort(); }
