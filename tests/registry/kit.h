#pragma once

// Targets whose arguments are standard containers, durations and unique pointers, and classes that know nothing of
// ladon.

#include <array>
#include <chrono>
#include <set>
#include <unordered_map>

#include "tests/registry/shapes.h"

namespace shapes {

struct Kit {
  std::array<int, 2> size{3, 4};
  std::pair<double, Square::Options> corner;
  std::set<std::string> tags{"b", "a"};
  std::unordered_map<std::uint8_t, double> weights{{10, 1}, {2, 1}};
  std::chrono::milliseconds drying{250};
  std::optional<std::chrono::duration<double>> patience;
  std::variant<std::monostate, int, std::vector<int>, Square::Options, std::shared_ptr<Shape>, std::shared_ptr<Paint>>
      extra;
};
inline void describe(ladon::Fields& field, Kit& kit) {
  field("size", kit.size).min(1);
  field("corner", kit.corner);
  field("tags", kit.tags);
  field("weights", kit.weights);
  field("drying", kit.drying).min(std::chrono::milliseconds(100));
  field("patience", kit.patience);
  field("extra", kit.extra);
}

/// The standard library takes this for copyable, and it is not.
struct Parts {
  std::vector<std::unique_ptr<Shape>> all;
};
LADON_DESCRIBE(Parts, all);

struct Frame : Shape {
  Frame(std::unique_ptr<Shape> inside, double margin, Parts more)
      : inner(std::move(inside)), border(margin), parts(std::move(more)) {}
  double area() const override { return inner->area() + border; }

  std::unique_ptr<Shape> inner;
  double border;
  Parts parts;
};

inline void add_kit(ladon::Registry& registry) {
  using ladon::arg;
  registry.add<Kit>("Kit");
  registry.add<Parts>("Parts");
  registry.add<Shape, Frame>("Frame", arg<std::unique_ptr<Shape>>("inner"), arg("border", 0.5).min(0).help("Its area"),
                             arg<Parts>("parts", {}));
}

}  // namespace shapes
