#pragma once

#include <functional>
#include <string>

#include <ladon/value.h>

namespace ladon {

/// Gets a key such as "optim.lr" with its value in each of two trees, which is null in a tree that lacks the key.
using DifferenceVisitor = std::function<void(const std::string& key, const Value* one, const Value* other)>;

/// Visits the keys at which two trees differ, in the first tree's order. Maps are compared key by key, and anything
/// else whole. A map that only one tree has is visited key by key too. Subtrees that the trees share cost nothing.
void for_each_difference(const Value& one, const Value& other, const DifferenceVisitor& visit);

}  // namespace ladon
