#pragma once

// Targets for the tests of building, checking and plugins.

#include <cmath>
#include <numeric>
#include <stdexcept>

#include <ladon/registry.h>

namespace shapes {

struct Shape {
  virtual ~Shape() = default;
  virtual double area() const = 0;
};

struct Unit : Shape {
  double area() const override { return 1; }
};

struct Square : Shape {
  struct Options {
    double side = 1;
  };
  explicit Square(Options options) : side(options.side) {
    if (side == 13) throw ladon::ArgumentError("side", "that is unlucky");
    if (side == 14) throw 14;
    if (side == 99) throw std::runtime_error("out of paper");
  }
  double area() const override { return side * side; }
  double side;
};
inline void describe(ladon::Fields& field, Square::Options& options) {
  field("side", options.side).min(0).help("Length");
}

struct Stack : Shape {
  struct Options {
    std::shared_ptr<Shape> base;
    std::vector<std::shared_ptr<Shape>> others;
    Square::Options lid{0};
    std::map<std::string, std::shared_ptr<Shape>> named;
  };
  explicit Stack(Options given) : options(std::move(given)) {}
  double area() const override {
    double total = options.base->area() + options.lid.side;
    for (const auto& other : options.others) total += other->area();
    for (const auto& [name, other] : options.named) total += other->area();
    return total;
  }
  Options options;
};
inline void describe(ladon::Fields& field, Stack::Options& options) {
  field("base", options.base).required();
  field("others", options.others);
  field("lid", options.lid);
  field("named", options.named);
}

/// Two stacks from one factory, with lids of 1 and 2.
struct Pair : Shape {
  struct Options {
    ladon::Factory<Shape> stack;
  };
  explicit Pair(const Options& options) : first(build(options, 1)), second(build(options, 2)) {}
  static std::shared_ptr<Stack> build(const Options& options, int lid) {
    return std::dynamic_pointer_cast<Stack>(options.stack({{"lid", ladon::Map{{"side", lid}}}}));
  }
  double area() const override { return first->area() + second->area(); }
  std::shared_ptr<Stack> first;
  std::shared_ptr<Stack> second;
};
inline void describe(ladon::Fields& field, Pair::Options& options) { field("stack", options.stack).required(); }

enum class Finish : std::uint8_t { matt, gloss };
inline void describe(ladon::Choices<Finish>& choice) {
  choice("matt", Finish::matt);
  choice("gloss", Finish::gloss);
}

/// A member of each kind.
struct Paint {
  bool is_wet = false;
  std::uint8_t coats = 1;
  float opacity = 0.1F;
  std::string colour = "red";
  std::filesystem::path recipe;
  Finish finish = Finish::matt;
  std::optional<int> batch;
  std::vector<int> widths;
  std::map<std::string, double> mix = {{"oil", 1}, {"chalk", 2}};
  std::vector<Paint> below;
  ladon::Config notes;
  std::vector<std::string> rooms;
  ladon::Value label;
  Square::Options sample{5};
};
inline void describe(ladon::Fields& field, Paint& paint) {
  field("wet", paint.is_wet);
  field("coats", paint.coats).alias("layers");
  field("opacity", paint.opacity).above(0).max(0.7F);
  field("colour", paint.colour).choices({"red", "blue"}).help("As in ${colour}");
  field("recipe", paint.recipe);
  field("finish", paint.finish);
  field("batch", paint.batch).min(1);
  field("widths", paint.widths).below(10);
  field("mix", paint.mix).min(0);
  field("below", paint.below);
  field("notes", paint.notes);
  field("rooms", paint.rooms).choices({"hall", "attic"});
  field("label", paint.label);
  field("sample", paint.sample);
  field.idle("brand", "all are the same");
  field.only("lead", {false}, "it is poisonous");
}

inline std::shared_ptr<Shape> half_square(const Square::Options& options) {
  return std::make_shared<Square>(Square::Options{options.side / 2});
}

inline void add_shapes(ladon::Registry& registry) {
  registry.add<Shape, Unit>("Unit");
  registry.add<Shape, Square>("Square").alias("geometry.Square");
  registry.add<Shape, Stack>("Stack");
  registry.add<Shape, Pair>("Pair");
  registry.add("half_square", half_square);
  registry.add<Square::Options>("SquareOptions");
  registry.add<Paint>("Paint").help("A coat of paint");
  registry.add("root", [](Square::Options of) { return std::sqrt(of.side); });
  registry.add("digits", [] { return std::vector{1, 2, 3}; });
}

}  // namespace shapes
