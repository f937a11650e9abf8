#include "core/config/tree/edit.h"

#include <algorithm>

#include <boost/range/adaptor/reversed.hpp>
#include <fmt/format.h>

#include "core/config/fail.h"
#include "core/config/interpolation/evaluator.h"
#include "core/config/python/spelling.h"
#include "core/config/tree/limits.h"
#include "core/config/typed/conform.h"

namespace ladon {
namespace {

constexpr const char* replace_key = "_replace_";
constexpr const char* delete_key = "_delete_";

/// With a value of another kind these two are ordinary keys, as they are in Hydra.
bool is_directive(const Map::Entry& entry) {
  return entry.key.is_string() && ((entry.value.is_bool() && entry.key.string() == replace_key) ||
                                   (entry.value.is_list() && entry.key.string() == delete_key));
}

const Value* directive(const Value& map, const char* key) {
  const Map::Entry* entry = map.map().entry(key);
  return entry != nullptr && is_directive(*entry) ? &entry->value : nullptr;
}

bool has_directives(const Value& value) {
  return value.is_map() && std::ranges::any_of(value.map(), [](const Map::Entry& entry) {
           return is_directive(entry) || has_directives(entry.value);
         });
}

bool is_record(const Value& value) { return value.type() && value.type()->kind == Type::Kind::record; }

/// A copy that shares nothing, so that it can be put inside the tree that it was taken from.
Value detach(Value value) {
  if (value.is_list()) {
    for (Value& element : value.edit_list()) element = detach(std::move(element));
  } else if (value.is_map()) {
    Map& map = value.edit_map();
    for (const auto& [key, child] : map) *map.find(key) = detach(child);
  }
  return value;
}

/// One edit. It knows the way from the root to the node that it is at.
class Editor {
 public:
  Editor(const Value* root, const detail::Scope* scope, NewKeys new_keys, std::string key = "")
      : root_(root), scope_(scope), new_keys_(new_keys), base_key_(std::move(key)) {}

  void merge(Value& node, const Value& source) {
    if (node.is_interpolation() && (source.is_container() || source.is_missing())) copy_target_into(node);
    if (!node.type() && source.type()) adopt_type(node, source.type());
    if (source.is_missing()) return;
    if (node.is_map() && source.is_map()) return merge_maps(node, source);
    if (node.is_container() && source.is_container() && node.kind() != source.kind()) {
      // A sweep keeps only the last of two overrides that start alike, so the example starts with '++'.
      const auto& from = source.origin().source;
      const bool is_override = from && from->kind == Source::Kind::command_line;
      fail_at_key(source.origin(), key(), fmt::format("cannot merge {} into {}", found(source), found(node)),
                  {earlier(node),
                   "to change its kind, set it to null first" + (is_override ? ", with ++" + key() + "=null" : "")});
    }
    assign(node, source);
  }

  void update(Value& root, const Path& path, const Value& value, const Origin& path_origin) {
    Value* node = &root;
    for (const std::string& step : path) {
      if (!node->is_container()) make_map(*node, step, path_origin);
      node = &enter(*node, step, path_origin);
    }
    if (node->is_container() && value.is_container()) return merge(*node, value);
    assign(*node, value);
  }

 private:
  struct Step {
    Value key;
    bool in_list;
  };

  std::string key() const {
    std::string key = base_key_;
    for (const Step& step : steps_) key = child_key(std::move(key), step.key, step.in_list);
    return key;
  }

  static std::string earlier(const Value& node) {
    return node.origin().source ? "it was set at " + node.origin().str() : "";
  }

  void assign(Value& node, Value value) {
    if (has_directives(value)) {
      Value plain = Map();
      plain.set_origin(value.origin());
      Editor(nullptr, nullptr, NewKeys::allowed, key()).merge_maps(plain, value);
      value = std::move(plain);
    }
    if (node.type()) value = conform(std::move(value), node.type(), key());
    node = std::move(value);
  }

  /// The keys of a record come with the merge that follows.
  void adopt_type(Value& node, const std::shared_ptr<const Type>& type) const {
    const bool replaced = node.is_container() != (type->kind >= Type::Kind::list) || node.is_null();
    if (type->kind == Type::Kind::record || replaced) return node.set_type(type);
    node = conform(node, type, key());
  }

  void merge_maps(Value& node, const Value& source) {
    const Value* replace = directive(source, replace_key);
    if (replace != nullptr && replace->boolean()) {
      Value own = source;
      own.edit_map().erase(replace_key);
      return assign(node, std::move(own));
    }
    if (const Value* keys = directive(source, delete_key)) delete_keys(node, *keys);

    // A record extends the one that it is merged into, as a subclass does.
    const bool extends = is_record(source);
    for (const Map::Entry& entry : source.map()) {
      if (is_directive(entry)) continue;
      steps_.push_back({entry.key, false});
      if (Value* child = node.edit_map().find(entry.key)) {
        merge(*child, entry.value);
      } else {
        assign(add(node, entry.key, extends, entry.key.origin().source ? entry.key.origin() : source.origin()),
               entry.value);
      }
      steps_.pop_back();
    }
  }

  void delete_keys(Value& node, const Value& keys) const {
    for (const Value& name : keys.list()) {
      if (is_record(node)) fail_at_key(name.origin(), key(), "cannot delete a key that a schema declares");
      if (node.edit_map().erase(name)) continue;
      fail_at_key(name.origin(), key(), fmt::format("cannot delete '{}': no earlier config sets it", python::str(name)),
                  {suggest(python::str(name), key_names(node.map()), "the keys so far")});
    }
  }

  /// A new, null child of `map`. The last of steps_ is already its key.
  Value& add(Value& map, const Value& name, bool extends, const Origin& origin) const {
    const bool closed = new_keys_ == NewKeys::refused || (is_record(map) && new_keys_ != NewKeys::forced);
    if (closed && !extends) {
      throw UnknownKey(Diagnostic{
          "there is no such key", origin, key(), {suggest(python::str(name), key_names(map.map()), "the keys here")}});
    }
    Value& child = map.edit_map().set(name, nullptr);
    if (map.type()) child.set_type(map.type()->element);
    return child;
  }

  Value& enter(Value& container, const std::string& step, const Origin& origin) {
    if (steps_.size() >= limits::nesting) limits::refuse_depth(limits::nesting, "keys", origin);
    if (container.is_list()) {
      const std::optional<std::size_t> index = find_index(container.list(), step);
      if (!index) {
        fail_at_key(origin, key(),
                    fmt::format("this is a list of length {}, with no index '{}'", container.list().size(), step));
      }
      steps_.push_back({*index, true});
      return container.edit_list()[*index];
    }
    const Map::Entry* entry =
        find_entry(container.map(), step, new_keys_ == NewKeys::forced ? Keys::text_only : Keys::also_integers);
    Value name = entry != nullptr ? entry->key : step;
    steps_.push_back({name, false});
    if (entry != nullptr) return *container.edit_map().find(name);
    name.set_origin(origin);
    return add(container, name, false, origin);
  }

  /// A path leads through `node`, which is no container.
  void make_map(Value& node, const std::string& step, const Origin& origin) {
    const bool is_unset_record = is_record(node) && node.type()->defaults != nullptr;
    if (new_keys_ == NewKeys::refused && !is_unset_record) {
      const std::string what =
          node.is_interpolation() ? node.string() + ", and an override does not reach through that" : found(node);
      throw UnknownKey(Diagnostic{fmt::format("there is no such key: '{}' is {}", key(), what),
                                  origin,
                                  child_key(key(), step, false),
                                  {earlier(node)}});
    }
    Value map = Map();
    map.set_origin(origin);
    assign(node, std::move(map));
  }

  /// Replaces the interpolation `node` by the list or map that it stands for in the tree so far, if it does.
  void copy_target_into(Value& node) {
    if (root_ == nullptr) return;
    Path path;
    for (const Step& step : steps_) path.push_back(python::str(step.key));
    Value copy;
    try {
      interpolation::Evaluator evaluator;
      const auto selection = evaluator.select(detail::Place::root(*root_, *scope_), path);
      if (selection.place) copy = evaluator.follow(selection.place)->value;
    } catch (const ConfigError&) {
      return;  // What it refers to may come later in the composition.
    }
    if (!copy.is_container()) return;
    budget_.charge(copy, static_cast<int>(steps_.size()), node.origin());
    node = detach(std::move(copy));
  }

  const Value* root_;
  const detail::Scope* scope_;
  NewKeys new_keys_;
  std::string base_key_;
  std::vector<Step> steps_;
  limits::Budget budget_{"interpolations"};
};

}  // namespace

void merge(Value& root, const Value& source, const detail::Scope& scope, NewKeys new_keys) {
  Editor(&root, &scope, new_keys).merge(root, source);
}

void merge_below(Value& node, const Value& source, const std::string& key) {
  Editor(nullptr, nullptr, NewKeys::allowed, key).merge(node, source);
}

void update(Value& root, const Path& path, const Value& value, const detail::Scope& scope, NewKeys new_keys,
            const Origin& path_origin) {
  Editor(&root, &scope, new_keys).update(root, path, value, path_origin);
}

Value& edit(Value& root, const Path& path) {
  Value* node = &root;
  for (const std::string& step : path) {
    if (node->is_list()) {
      const std::size_t index = find_index(node->list(), step).value();
      node = &node->edit_list()[index];
    } else {
      Map& map = node->edit_map();
      node = map.find(find_entry(map, step)->key);
    }
  }
  return *node;
}

void erase_child(Value& container, const Value& key) {
  if (container.is_map()) {
    container.edit_map().erase(key);
  } else {
    List& list = container.edit_list();
    list.erase(list.begin() + key.integer());
  }
}

Value nest(const Path& path, Value value) {
  for (const std::string& step : boost::adaptors::reverse(path)) {
    const Origin origin = value.origin();
    Value key = step;
    key.set_origin(origin);
    Map map;
    map.set(std::move(key), std::move(value));
    value = std::move(map);
    value.set_origin(origin);
  }
  return value;
}

}  // namespace ladon
