// The first byte picks the format. What was read must survive being written as YAML and read again.

#include <ladon/error.h>
#include <ladon/formats.h>

#include "core/config/formats/source.h"
#include "tests/fuzz/fuzz.h"

void fuzz(const std::string& input) {
  using namespace ladon;
  if (input.empty()) return;
  const SourcePtr source = decode_source(input.substr(1), "input");
  const Value tree = input[0] == 'j'   ? read_json(source)
                     : input[0] == 'i' ? read_ini(source)
                     : input[0] == 'x' ? read_xml(source)
                                       : read_yaml(source);
  const std::string yaml = to_yaml(tree);
  require(!to_json(tree).empty());

  // PyYAML writes Unicode's line separators as line breaks, and does not read them all back either.
  for (const char* separator : {"\u0085", "\u2028", "\u2029"}) {
    if (yaml.find(separator) != std::string::npos) return;
  }
  try {
    require(parse_yaml(yaml) == tree);
  } catch (const ConfigError&) {
    require(false);
  }
}
