#include "plugins/lm/models/config_json.h"

#include <fmt/format.h>

#include <ladon/codec.h>

namespace ladon::lm {

int read_size(const Config& json, std::string_view key, std::optional<int> fallback) {
  const int size = fallback ? json.get<int>(key, *fallback) : json.get<int>(key);
  if (size < 1) throw json.find(key).value_or(json).error(fmt::format("{} must be at least 1, found {}", key, size));
  return size;
}

double read_probability(const Config& json, std::string_view key, double fallback) {
  const double share = json.get(key, fallback);
  if (share < 0 || share > 1) throw json[key].error(fmt::format("expected a number from 0 to 1, found {}", share));
  return share;
}

Tokens read_eos_tokens(const Config& json) {
  const auto node = json.find("eos_token_id");
  if (!node || node->value().is_null()) return {};
  return node->value().is_list() ? node->as<Tokens>() : Tokens{node->as<Token>()};
}

}  // namespace ladon::lm
