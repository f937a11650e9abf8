#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <functional>

#include <ladon/value.h>

#include "core/config/python/spelling.h"

namespace ladon {
namespace {

/// Below this many entries a scan beats hashing.
constexpr std::size_t smallest_indexed = 9;
/// Growing from one entry would move a small map's entries more often than it has any.
constexpr std::size_t first_capacity = 4;

template <class T>
T& unshare(std::shared_ptr<T>& shared) {
  if (shared.use_count() > 1) shared = std::make_shared<T>(*shared);
  // use_count() is a relaxed load; this orders our writes after the reads of a thread that has just let go.
  std::atomic_thread_fence(std::memory_order_acquire);
  return *shared;
}

bool same_key(const Value& left, const Value& right) {
  if (left.is_string() && right.is_string()) return left.string() == right.string();
  return left == right || python::equal(left, right);
}

std::size_t hash_key(const Value& key) {
  if (key.is_string()) return std::hash<std::string>{}(key.string());
  if (key.kind() == Value::Kind::bytes) return std::hash<std::string>{}(key.bytes().data);
  if (key.is_bool()) return std::hash<double>{}(key.boolean() ? 1 : 0);
  return key.is_number() && !std::isnan(key.number()) ? std::hash<double>{}(key.number()) : 0;
}

}  // namespace

Value::Value(List list) : data_(std::make_shared<List>(std::move(list))) {}
Value::Value(Map map) : data_(std::make_shared<Map>(std::move(map))) {}

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value::~Value() = default;

// `other` may lie inside this value, so it is taken out before anything is released.
Value& Value::operator=(const Value& other) { return *this = Value(other); }

Value& Value::operator=(Value&& other) noexcept {
  const auto take = [this](Value& from) {
    data_ = std::move(from.data_);
    origin_ = std::move(from.origin_);
    type_ = std::move(from.type_);
  };
  if (is_container()) {
    Value taken(std::move(other));
    take(taken);
  } else if (this != &other) {
    take(other);
  }
  return *this;
}

double Value::number() const {
  if (is_integer()) return static_cast<double>(integer());
  if (kind() == Kind::big_integer) return *python::parse_float(big_integer().digits);
  return std::get<double>(data_);
}

List& Value::edit_list() { return unshare(std::get<std::shared_ptr<List>>(data_)); }
Map& Value::edit_map() { return unshare(std::get<std::shared_ptr<Map>>(data_)); }

bool operator==(const Value& left, const Value& right) {
  if (left.kind() != right.kind()) return false;
  switch (left.kind()) {
    case Value::Kind::null: return true;
    case Value::Kind::boolean: return left.boolean() == right.boolean();
    case Value::Kind::integer: return left.integer() == right.integer();
    case Value::Kind::big_integer: return left.big_integer().digits == right.big_integer().digits;
    case Value::Kind::real:
      return left.number() == right.number() || (std::isnan(left.number()) && std::isnan(right.number()));
    case Value::Kind::string: return left.string() == right.string();
    case Value::Kind::bytes: return left.bytes().data == right.bytes().data;
    case Value::Kind::list: return left.list() == right.list();
    case Value::Kind::map: break;
  }
  if (&left.map() == &right.map()) return true;
  return left.map().size() == right.map().size() && std::ranges::all_of(left.map(), [&](const Map::Entry& entry) {
           const Value* other = right.map().find(entry.key);
           return other != nullptr && *other == entry.value;
         });
}

Map::Map(std::initializer_list<Entry> entries) {
  for (const auto& [key, value] : entries) set(key, value);
}

const Map::Entry* Map::entry(const Value& key) const {
  if (slots_.empty()) {
    const auto match = std::ranges::find_if(entries_, [&](const Entry& entry) { return same_key(entry.key, key); });
    return match == entries_.end() ? nullptr : &*match;
  }
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t slot = hash_key(key) & mask; slots_[slot] != 0; slot = (slot + 1) & mask) {
    const Entry& candidate = entries_[slots_[slot] - 1];
    if (same_key(candidate.key, key)) return &candidate;
  }
  return nullptr;
}

const Value* Map::find(const Value& key) const {
  const Entry* match = entry(key);
  return match != nullptr ? &match->value : nullptr;
}

Value* Map::find(const Value& key) { return const_cast<Value*>(std::as_const(*this).find(key)); }

Value& Map::set(Value key, Value value) {
  if (Value* present = find(key)) return *present = std::move(value);
  if (entries_.empty()) entries_.reserve(first_capacity);
  Entry& added = entries_.emplace_back();
  added.key = std::move(key);
  added.value = std::move(value);
  if (entries_.size() < smallest_indexed) return added.value;
  if (entries_.size() * 2 > slots_.size()) {
    rebuild_index();
  } else {
    index_entry(entries_.size() - 1);
  }
  return added.value;
}

bool Map::erase(const Value& key) {
  const Entry* match = entry(key);
  if (match == nullptr) return false;
  entries_.erase(entries_.begin() + (match - entries_.data()));
  rebuild_index();
  return true;
}

void Map::index_entry(std::size_t position) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t slot = hash_key(entries_[position].key) & mask;
  while (slots_[slot] != 0) slot = (slot + 1) & mask;
  slots_[slot] = static_cast<std::uint32_t>(position + 1);
}

void Map::rebuild_index() {
  slots_.clear();
  if (entries_.size() < smallest_indexed) return;
  slots_.resize(std::bit_ceil(entries_.size() * 2 + 1));
  for (std::size_t position = 0; position < entries_.size(); ++position) index_entry(position);
}

}  // namespace ladon
