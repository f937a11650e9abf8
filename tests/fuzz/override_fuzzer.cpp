// The lines of the input are the overrides of a sweep, whose last job is composed.

#include <ladon/formats.h>

#include "core/sweep/sources/grid.h"
#include "core/sweep/sources/params.h"
#include "core/text/text.h"
#include "tests/fuzz/fuzz.h"

namespace {

ladon::Composer make_composer() {
  ladon::Extensions extensions;
  extensions.store.add("config",
                       ladon::parse_yaml("{defaults: [db: a], x: 1, m: {k: 1, 2: [3, {}]}, r: '${m}', q: '???'}"));
  extensions.store.add("db/a", ladon::Map{{"port", 1}});
  extensions.store.add("db/b", ladon::Map{{"host", "h"}});
  return ladon::Composer({.config_name = "config", .extensions = extensions});
}

}  // namespace

void fuzz(const std::string& input) {
  using namespace ladon;
  const std::vector<Override> overrides = parse_overrides(text::split(input, '\n'));
  static Composer composer = make_composer();
  const Grid grid(sweep_params(composer.compose_for_sweep(overrides), overrides), composer.repository(), 0);
  if (grid.size() == 0) return;
  require(!to_yaml(composer.compose(parse_overrides(grid.job(grid.size() - 1))).job().written()).empty());
}
