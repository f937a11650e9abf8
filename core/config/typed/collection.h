#pragma once

#include <memory>
#include <vector>

#include <ladon/config.h>
#include <ladon/type.h>

/// The rules for the shape of lists and maps. Reading a value and checking a config both go by these, so they agree.
namespace ladon {

struct Collection {
  struct Child {
    Value key;  ///< A map's key, as a string or an integer. Null in a list.
    Config node;
    std::shared_ptr<const Type> type;
  };

  std::vector<Child> children;
  std::vector<ConfigError> bad_keys;  ///< Keys that are no integers, out of range or repeated.
};

/// The children of `node`, for a `type` that is a collection. Throws ConfigError if the node is not that kind of
/// container, or has the wrong length.
Collection open_collection(const Config& node, const Type& type);

/// The key of a map's child, as it was written.
const Value& written_key(const Config& child);

/// "expected a list of 3 elements, found 2", or "" if `length` suits the type.
std::string length_fault(const Type& type, std::size_t length);

/// `type`, and each type within its collections and variants. The members of records are not included.
std::vector<Type> nested_types(const Type& type);
/// Whether one of nested_types is of this kind.
bool holds_kind(const Type& type, Type::Kind kind);

}  // namespace ladon
