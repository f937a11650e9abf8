#include "plugins/lm/models/architectures/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <ladon/codec.h>

namespace ladon::lm {
namespace {

struct ArchitectureRow {
  std::string_view model_type;
  decltype(&read_architecture) read;
  std::vector<const char*> dropout_keys;
};

ArchitectureRow find_row(const Config& json) {
  const std::vector<ArchitectureRow> table{
      {"llama", read_llama, {"attention_dropout"}},
      {"mistral", read_mistral, {"attention_dropout"}},
      {"qwen2", read_qwen2, {"attention_dropout"}},
      {"qwen3", read_qwen3, {"attention_dropout"}},
      {"gpt2", read_gpt2, {"embd_pdrop", "attn_pdrop", "resid_pdrop"}},
  };
  const auto type = json.get<std::string>("model_type");
  std::vector<std::string_view> known;
  for (const ArchitectureRow& row : table) {
    if (row.model_type == type) return row;
    known.push_back(row.model_type);
  }
  throw Error(fmt::format("the architecture '{}' is not supported; {} and {} are", type,
                          fmt::join(known.begin(), known.end() - 1, ", "), known.back()));
}

}  // namespace

std::shared_ptr<const Architecture> read_architecture(const Config& json, const std::optional<RopeScaling>& scaling) {
  const ArchitectureRow row = find_row(json);
  if (json.contains("quantization_config")) {
    throw json["quantization_config"].error("quantised weights are not supported");
  }
  return row.read(json, scaling);
}

void set_dropout(Value& json, double rate) {
  const ArchitectureRow row = find_row(Config(json));
  for (const char* key : row.dropout_keys) json.edit_map().set(key, rate);
}

}  // namespace ladon::lm
