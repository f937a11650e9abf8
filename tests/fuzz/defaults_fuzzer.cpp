// The input is a config tree: YAML files with a form feed between them.

#include <array>

#include <ladon/compose.h>
#include <ladon/formats.h>

#include "core/text/text.h"
#include "tests/fuzz/fuzz.h"

void fuzz(const std::string& input) {
  using namespace ladon;
  constexpr std::array names = {"config", "g/a", "g/b", "g/s/a", "h/a", "base"};
  Extensions extensions;
  const std::vector<std::string> files = text::split(input, '\f');
  for (std::size_t i = 0; i < files.size() && i < names.size(); ++i)
    extensions.store.add(names[i], parse_yaml(files[i]));
  require(compose("", "config", {}, extensions).written().is_map());
}
