// Properties that hold for every tree, tried on random ones. A failure prints the seed that shows it.

#include <array>
#include <bit>
#include <random>

#include <gtest/gtest.h>

#include <ladon/compose.h>
#include <ladon/formats.h>

#include "core/compose/override.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/edit.h"
#include "core/text/text.h"

namespace ladon {
namespace {

constexpr unsigned seeds = 400;

class Generator {
 public:
  /// Keys that are words can be named by an override. Otherwise a key is any scalar but null.
  enum class Keys : bool { words, any };

  Generator(unsigned seed, Keys keys) : random_(seed), keys_(keys) {}

  std::size_t below(std::size_t count) { return random_() % count; }

  Value scalar() {
    switch (below(8)) {
      case 0: return nullptr;
      case 1: return below(2) == 0;
      case 2: return static_cast<std::int64_t>(random_()) >> below(64);
      case 3: return std::bit_cast<double>(random_() & ~(std::uint64_t{1} << 52));  // Any finite one.
      default: return text();
    }
  }

  Value value(int depth) {
    if (depth == 0 || below(3) == 0) return scalar();
    if (below(3) > 0) return map(depth);
    List list(below(4));
    for (Value& element : list) element = value(depth - 1);
    return list;
  }

  Value map(int depth) {
    Map entries;
    for (std::size_t count = below(5); count > 0; --count) {
      const Value key = keys_ == Keys::words ? "k" + std::to_string(below(20)) : scalar();
      if (!key.is_null()) entries.set(key, value(depth - 1));
    }
    return entries;
  }

 private:
  /// From pieces that mean something to YAML or to the override grammar.
  std::string text() {
    constexpr std::array pieces = {"a",    "no",
                                   "null", "1",
                                   "0x",   "e3",
                                   ".",    " ",
                                   " ",    "\n",
                                   "\t",   ":",
                                   ": ",   "- ",
                                   "#",    "'",
                                   "\"",   "\\",
                                   ",",    "[",
                                   "}",    "&",
                                   "*",    "!",
                                   "=",    "<<",
                                   "---",  "~",
                                   "(",    "é",
                                   "😀",   "\u00A0",
                                   "\x01", "a few longer words in a row "};
    std::string out;
    for (std::size_t count = below(below(4) == 0 ? 40 : 4); count > 0; --count) out += pieces[below(pieces.size())];
    return out;
  }

  std::mt19937_64 random_;
  Keys keys_;
};

void collect_leaves(const Value& node, Path& path, std::vector<Path>& leaves) {
  if (!node.is_container()) return leaves.push_back(path);
  const auto visit = [&](const std::string& step, const Value& child) {
    path.push_back(step);
    collect_leaves(child, path, leaves);
    path.pop_back();
  };
  if (node.is_map()) {
    for (const auto& [key, child] : node.map()) visit(key.string(), child);
  } else {
    for (std::size_t i = 0; i < node.list().size(); ++i) visit(std::to_string(i), node.list()[i]);
  }
}

// repr() tells 1 from 1.0 and shows the order of keys, which == does not.

TEST(Property, YamlThatIsWrittenReadsBackTheSame) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const Value tree = Generator(seed, Generator::Keys::any).map(4);
    ASSERT_EQ(python::repr(parse_yaml(to_yaml(tree))), python::repr(tree)) << "seed " << seed;
  }
}

TEST(Property, JsonThatIsWrittenReadsBackTheSame) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const Value tree = Generator(seed, Generator::Keys::words).map(4);
    ASSERT_EQ(python::repr(parse_json(to_json(tree))), python::repr(tree)) << "seed " << seed;
  }
}

TEST(Property, AnOverrideSetsExactlyItsKey) {
  unsigned tried = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Generator generator(seed, Generator::Keys::words);
    Value tree = generator.map(4);
    Path scratch;
    std::vector<Path> leaves;
    collect_leaves(tree, scratch, leaves);
    if (leaves.empty()) continue;

    const Path& leaf = leaves[generator.below(leaves.size())];
    const Value value = generator.value(2);
    const std::string override = text::join(leaf, ".") + "=" + Element::exactly(value).text;
    Extensions extensions;
    extensions.store.add("config", tree);
    edit(tree, leaf) = value;
    ASSERT_EQ(python::repr(compose("", "config", {override}, extensions).written()), python::repr(tree))
        << "seed " << seed << ": " << override;
    ++tried;
  }
  EXPECT_GT(tried, seeds / 2);
}

TEST(Property, MergingATreeIntoItselfChangesNothing) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const Config tree(Generator(seed, Generator::Keys::any).map(4));
    Config merged = tree;
    merged.merge(tree);
    ASSERT_EQ(python::repr(merged.written()), python::repr(tree.written())) << "seed " << seed;
  }
}

}  // namespace
}  // namespace ladon
