// The lines of the input are the values of the keys a, b, c and so on, beside a few containers.

#include <ladon/config.h>

#include "core/config/interpolation/evaluator.h"
#include "core/text/text.h"
#include "tests/fuzz/fuzz.h"

void fuzz(const std::string& input) {
  using namespace ladon;
  using interpolation::Evaluator;
  Map tree{{"m", Map{{"x", 1}, {2, "${.x}"}, {"a", "${a}"}}}, {"l", List{1.5, nullptr, "???", "${b}"}}};
  char key = 'a';
  for (const std::string& line : text::split(input, '\n')) {
    if (key < 'l') tree.set(std::string(1, key++), line);
  }
  const Config config(tree);
  require(config.resolved().map().size() == tree.size());
  Evaluator(Evaluator::Mode::in_place).resolve(detail::Place::of(config));
}
