#include "core/config/eval/eval.h"
#include "core/config/python/spelling.h"
#include "tests/fuzz/fuzz.h"

void fuzz(const std::string& input) {
  ladon::limits::Budget budget("expressions");
  require(!ladon::python::repr(ladon::eval::evaluate(input, budget)).empty());
}
