// Each way to misuse a type as a field or a target must give one error, which says what to do.

#include <algorithm>
#include <sstream>

#include <gtest/gtest.h>

#include "tests/support/support.h"

namespace ladon::test {
namespace {

struct Mistake {
  const char* name;
  const char* code;
  const char* advice;
};

constexpr const char* prelude = R"(#include <mutex>
#include <set>
#include <ladon/registry.h>
using ladon::arg;
enum class Colour { red };
struct Plain { int x; };
struct Shape { virtual ~Shape() = default; virtual int area() = 0; };
struct Box : Shape { Box(int width, int height); int area() override; };
template <class T> struct With { T member; };
template <class T> void describe(ladon::Fields& field, With<T>& with) { field("member", with.member); }
)";

const char* const no_codec = "this type cannot be read from a config. Describe a struct with LADON_DESCRIBE";
const char* const no_constructor = "no public constructor of this class takes this number of arguments";

const std::vector<Mistake> mistakes = {
    {"Field", "config.as<With<Plain>>();", no_codec},
    {"ImmovableField", R"(std::mutex mutex; ladon::Fields()("a", mutex);)", no_codec},
    {"NestedField", "config.as<With<std::vector<std::map<int, std::set<Plain>>>>>();", no_codec},
    {"FieldOfTheMacro", "} struct S { int a; Plain b; }; LADON_DESCRIBE(S, a, b); void g() {", no_codec},
    {"ConstField", "} struct S { const int a = 1; }; LADON_DESCRIBE(S, a); void g() {", "must not be const"},
    {"ArrayField", "config.as<With<int[3]>>();", "a C array cannot be read from a config"},
    {"As", "config.as<Plain>();", no_codec},
    {"Get", R"(config.get<std::variant<int, std::pair<int, Plain>>>("a");)", no_codec},
    {"GetWithALiteral", R"(config.get("a", "text");)", "Use std::string"},
    {"EnumWithoutNames", "config.as<Colour>();", "this enum has no names"},
    {"MapKey", "config.as<std::map<double, int>>();", "whose keys are std::string or integers"},
    {"StructWithoutDefaults", "config.as<With<Box>>();", "a described struct needs a default constructor"},
    {"Uses", R"(ladon::Uses().reads<Plain>("a");)", no_codec},
    {"NotDerived", R"(registry.add<Shape, Plain>("a");)", "the class must derive publicly from the interface"},
    {"Abstract", R"(registry.add<Shape>("a");)", "this class is abstract"},
    {"NoDefaultConstructor", R"(registry.add<Shape, Box>("a");)", "Name its constructor's parameters"},
    {"TooFewNames", R"(registry.add<Shape, Box>("a", arg("w", 1));)", no_constructor},
    {"TooManyNames", R"(registry.add<Box>("a", arg("w", 1), arg("h", 1), arg("d", 1));)", no_constructor},
    {"WrongType", R"(registry.add<Box>("a", arg("w", 1), arg("h", "tall"));)", no_constructor},
    {"Narrowing", R"(registry.add<Box>("a", arg("w", 1), arg("h", 1.5));)", "would narrow an argument"},
    {"BareNames", R"(registry.add<Box>("a", "w", "h");)", "name each parameter with ladon::arg"},
    {"UntypedArgument", R"(registry.add<Box>("a", arg("w"), arg("h"));)", "needs its type"},
    {"UnsupportedArgument", R"(registry.add<Box>("a", arg<Plain>("w"), arg("h", 1));)", no_codec},
    {"UndescribedOptions", R"(struct S { using Options = Plain; S(Plain) {} }; registry.add<S>("a");)",
     "the options of this target must be a described struct"},
    {"OptionsNotTaken", R"(struct S { using Options = With<int>; S() {} }; registry.add<S>("a");)",
     "needs a public constructor that takes its Options"},
    {"GenericLambda", R"(registry.add("a", [](auto) { return 1; });)", "a lambda without `auto` parameters"},
    {"FunctionOfTwo", R"(registry.add("a", [](int, int) { return 1; });)", "takes one described struct of options"},
    {"FunctionOfNothing", R"(registry.add("a", [] {});)", "must return its object"},
    {"FunctionOfAnotherKind", R"(registry.add<Shape>("a", [] { return Plain(); });)", "what the function returns must"},
};

class CompileError : public testing::TestWithParam<Mistake> {};

TEST_P(CompileError, IsOneAndSaysWhatToDo) {
  const TempDir folder;
  const std::string program =
      std::string(prelude) + "void f(ladon::Registry& registry, ladon::Config config) {\n" + GetParam().code + "\n}\n";
  const RunResult run = run_program({BUILD_COMPILER, "-std=c++20", "-fsyntax-only", "-I", source_dir() / "include",
                                     folder.write("mistake.cpp", program)},
                                    {.env = {{"LC_ALL", "C"}}});
  std::vector<std::string> errors;
  std::istringstream lines(run.err);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(" error: ") != std::string::npos) errors.push_back(line);
  }
  ASSERT_EQ(errors.size(), 1) << run.err;
  EXPECT_NE(errors[0].find(GetParam().advice), std::string::npos) << run.err;
  EXPECT_LE(std::ranges::count(run.err, '\n'), 40) << run.err;
}

INSTANTIATE_TEST_SUITE_P(Each, CompileError, testing::ValuesIn(mistakes),
                         [](const auto& mistake) { return mistake.param.name; });

}  // namespace
}  // namespace ladon::test
