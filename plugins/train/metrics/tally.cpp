#include "plugins/train/metrics/tally.h"

#include <cstring>

namespace ladon::train {
namespace {

// Precedes the name in a packed entry.
struct PackedTotal {
  double sum;
  double weight;
  std::size_t name_length;
};

}  // namespace

void Tally::add(const std::string& name, double sum, double weight) {
  Total& total = totals_[name];
  total.sum += sum;
  total.weight += weight;
}

std::string Tally::pack() const {
  std::string bytes;
  for (const auto& [name, total] : totals_) {
    const PackedTotal head{total.sum, total.weight, name.size()};
    bytes.append(reinterpret_cast<const char*>(&head), sizeof head).append(name);
  }
  return bytes;
}

void Tally::add_packed(std::string_view bytes) {
  while (!bytes.empty()) {
    PackedTotal head{};
    std::memcpy(&head, bytes.data(), sizeof head);
    add(std::string(bytes.substr(sizeof head, head.name_length)), head.sum, head.weight);
    bytes.remove_prefix(sizeof head + head.name_length);
  }
}

Metrics Tally::means(Group& group) const {
  Tally all;
  for (const std::string& bytes : group.size() > 1 ? group.all_gather(pack()) : std::vector{pack()}) {
    all.add_packed(bytes);
  }
  Metrics means;
  for (const auto& [name, total] : all.totals_) means[name] = total.sum / total.weight;
  return means;
}

}  // namespace ladon::train
