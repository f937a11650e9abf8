// The format: the length of the header as 8 little-endian bytes; the header, a JSON object that gives each tensor's
// `dtype`, `shape` and `data_offsets`; then the tensors' row-major bytes, with no gap between or after them.

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>
#include <vector>

#include <ATen/ops/empty.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <ladon/error.h>
#include <ladon/torch/safetensors.h>

namespace ladon {
namespace {

static_assert(std::endian::native == std::endian::little);

using Json = nlohmann::json;
using Length = std::uint64_t;

constexpr Length longest_header = 100'000'000;  // The format's own limit.

struct Dtype {
  std::string_view name;
  at::ScalarType type;
};

constexpr auto dtypes = std::to_array<Dtype>({
    {"F64", at::kDouble},
    {"F32", at::kFloat},
    {"F16", at::kHalf},
    {"BF16", at::kBFloat16},
    {"F8_E4M3", at::kFloat8_e4m3fn},
    {"F8_E5M2", at::kFloat8_e5m2},
    {"C64", at::kComplexFloat},
    {"I64", at::kLong},
    {"I32", at::kInt},
    {"I16", at::kShort},
    {"I8", at::kChar},
    {"U64", at::kUInt64},
    {"U32", at::kUInt32},
    {"U16", at::kUInt16},
    {"U8", at::kByte},
    {"BOOL", at::kBool},
});

struct Entry {
  std::string name;
  at::ScalarType type;
  std::vector<std::int64_t> shape;
  Length begin;
  Length end;
};

bool is_list_of_sizes(const Json& list) {
  return list.is_array() && std::ranges::all_of(list, [](const Json& size) {
           return size.is_number_unsigned() && std::in_range<std::int64_t>(size.get<Length>());
         });
}

Entry parse_entry(const std::string& name, Json fields) {
  if (!fields.is_object() || !fields["dtype"].is_string() || !is_list_of_sizes(fields["shape"]) ||
      !is_list_of_sizes(fields["data_offsets"]) || fields["data_offsets"].size() != 2) {
    throw Error(fmt::format("the header's entry for '{}' is malformed", name));
  }
  const auto dtype_name = fields["dtype"].get<std::string>();
  const auto* dtype = std::ranges::find(dtypes, dtype_name, &Dtype::name);
  if (dtype == dtypes.end()) throw Error(fmt::format("'{}' has the unsupported dtype {}", name, dtype_name));

  Entry entry{name, dtype->type, fields["shape"], fields["data_offsets"][0], fields["data_offsets"][1]};
  Length bytes = c10::elementSize(entry.type);
  bool overflow = false;
  for (const std::int64_t size : entry.shape) overflow |= __builtin_mul_overflow(bytes, size, &bytes);
  if (overflow || entry.end < entry.begin || entry.end - entry.begin != bytes) {
    throw Error(fmt::format("the shape {} of '{}' does not match its offsets", entry.shape, name));
  }
  return entry;
}

// The entries in the order of their data. Every size is checked against the stream's before anything is allocated.
std::vector<Entry> read_header(std::istream& in, Length total) {
  Length length = 0;
  in.read(reinterpret_cast<char*>(&length), sizeof length);
  if (!in || length > longest_header || length > total - sizeof length) {
    throw Error("it is cut short, or is not a safetensors file");
  }
  std::string text(length, '\0');
  in.read(text.data(), static_cast<std::streamsize>(length));
  const Json header = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!header.is_object()) throw Error("its header is not a JSON object");

  std::vector<Entry> entries;
  for (const auto& [name, fields] : header.items()) {
    if (name != "__metadata__") entries.push_back(parse_entry(name, fields));
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.begin, entry.end); });
  Length covered = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != covered)
      throw Error(fmt::format("'{}' does not start where the tensor before ends", entry.name));
    covered = entry.end;
  }
  const Length present = total - sizeof length - length;
  if (covered != present) throw Error(fmt::format("its tensors take {} bytes, but it holds {}", covered, present));
  return entries;
}

Tensors read_tensors(std::istream& in, Length total) {
  Tensors tensors;
  for (const Entry& entry : read_header(in, total)) {
    at::Tensor tensor = at::empty(entry.shape, entry.type);
    if (!in.read(static_cast<char*>(tensor.data_ptr()), static_cast<std::streamsize>(tensor.nbytes()))) {
      throw Error(fmt::format("reading '{}' failed", entry.name));
    }
    tensors.emplace(entry.name, std::move(tensor));
  }
  return tensors;
}

void write_tensors(std::ostream& out, const Tensors& tensors) {
  // Widest elements first, which aligns every tensor for readers that map the file.
  std::vector<std::pair<std::string, at::Tensor>> ordered(tensors.begin(), tensors.end());
  std::ranges::stable_sort(ordered, std::greater(), [](const auto& entry) { return entry.second.element_size(); });

  Json header = {{"__metadata__", {{"format", "pt"}}}};
  Length offset = 0;
  for (const auto& [name, tensor] : ordered) {
    const auto* dtype = std::ranges::find(dtypes, tensor.scalar_type(), &Dtype::type);
    if (dtype == dtypes.end()) {
      throw Error(fmt::format("cannot store '{}': its dtype is {}", name, c10::toString(tensor.scalar_type())));
    }
    const Length end = offset + tensor.nbytes();
    header[name] = {{"dtype", dtype->name}, {"shape", tensor.sizes().vec()}, {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  const Length length = text.size();
  out.write(reinterpret_cast<const char*>(&length), sizeof length) << text;

  for (const auto& [name, tensor] : ordered) {
    const at::Tensor dense = tensor.cpu().contiguous();
    out.write(static_cast<const char*>(dense.const_data_ptr()), static_cast<std::streamsize>(dense.nbytes()));
  }
}

}  // namespace

Tensors read_safetensors(const std::filesystem::path& file) {
  try {
    std::error_code failure;
    const Length total = std::filesystem::file_size(file, failure);
    if (failure) throw Error(failure.message());
    std::ifstream in(file, std::ios::binary);
    if (!in) throw Error(std::strerror(errno));
    return read_tensors(in, total);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", file.string(), error.diagnostic().message));
  }
}

void write_safetensors(const std::filesystem::path& file, const Tensors& tensors) {
  std::ofstream out(file, std::ios::binary);
  if (out) write_tensors(out, tensors);
  if (out) out.close();
  if (!out) throw Error(fmt::format("cannot write {}: {}", file.string(), std::strerror(errno)));
}

std::string pack_tensors(const Tensors& tensors) {
  std::ostringstream out;
  write_tensors(out, tensors);
  return std::move(out).str();
}

Tensors unpack_tensors(std::string bytes) {
  const Length total = bytes.size();
  std::istringstream in(std::move(bytes));
  return read_tensors(in, total);
}

const at::Tensor& require_tensor(const Tensors& tensors, std::string_view name, at::IntArrayRef shape) {
  const auto found = tensors.find(name);
  if (found == tensors.end()) throw Error(fmt::format("the tensor '{}' is absent", name));
  const at::Tensor& tensor = found->second;
  if (tensor.sizes() != shape) {
    throw Error(fmt::format("the tensor '{}' has the shape {}, expected {}", name, tensor.sizes().vec(), shape.vec()));
  }
  return tensor;
}

}  // namespace ladon
