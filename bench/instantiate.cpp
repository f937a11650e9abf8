// Builds the tree of objects at the key `root`, and gives the sum of their weights.

#include <ladon/ladon.h>

#include "rounds.h"

namespace {

struct Node {
  struct Options {
    std::string name;
    std::int64_t weight = 0;
    std::vector<std::shared_ptr<Node>> children;
  };

  explicit Node(Options given) : options(std::move(given)) {}

  std::int64_t total() const {
    std::int64_t sum = options.weight;
    for (const auto& child : options.children) sum += child->total();
    return sum;
  }

  Options options;
};

void describe(ladon::Fields& field, Node::Options& options) {
  field("name", options.name);
  field("weight", options.weight);
  field("children", options.children);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: bench_instantiate FOLDER    (which holds config.yaml)\n";
    return 2;
  }
  const ladon::Config config = ladon::compose(argv[1], "config");
  ladon::Registry registry;
  registry.add<Node>("hydra_peer.Node");
  serve_rounds([&](const std::string&) { return std::to_string(registry.instantiate<Node>(config["root"])->total()); });
}
