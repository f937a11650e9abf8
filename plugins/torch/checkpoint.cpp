#include <fmt/format.h>

#include <ladon/fields.h>
#include <ladon/files.h>
#include <ladon/formats.h>
#include <ladon/torch/checkpoint.h>

namespace ladon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view state_file = "state.json";

fs::path part_file(const fs::path& folder, std::string_view part) {
  return folder / fmt::format("{}.safetensors", part);
}

// Sharing is safe because no checkpoint's file is ever changed in place.
void link_or_copy(const fs::path& from, const fs::path& to) {
  std::error_code no_link;
  fs::create_hard_link(from, to, no_link);
  if (no_link) fs::copy_file(from, to);
}

}  // namespace

void Checkpoint::write(const fs::path& folder, const Map& state, const Parts& parts) {
  fs::create_directories(folder.parent_path());
  write_folder(folder, [&](const fs::path& draft) {
    for (const auto& [name, part] : parts) {
      if (const auto* tensors = std::get_if<Tensors>(&part)) {
        write_safetensors(part_file(draft, name), *tensors);
      } else {
        link_or_copy(std::get<fs::path>(part), part_file(draft, name));
      }
    }
    write_file(draft / state_file, to_json(Map{{"format_version", format_version}, {"state", state}}));
  });
}

Checkpoint::Checkpoint(fs::path folder) : folder_(std::move(folder)) {
  if (!fs::is_regular_file(folder_ / state_file)) {
    const char* why = fs::is_directory(folder_) ? "it has no state.json" : "there is no such folder";
    throw Error(Diagnostic{.message = fmt::format("{} is not a checkpoint: {}", folder_.string(), why),
                           .notes = {"a checkpoint is a folder such as RUN/checkpoints/best"}});
  }
  const Config stored(load(folder_ / state_file));
  if (const int version = stored.get<int>("format_version"); version > format_version) {
    throw Error(Diagnostic{.message = fmt::format("the checkpoint {} has format {}, and this ladon reads up to {}",
                                                  folder_.string(), version, format_version),
                           .notes = {"a newer ladon wrote it; use that one"}});
  }
  state_ = stored["state"];
}

fs::path Checkpoint::file(std::string_view part) const { return part_file(folder_, part); }

}  // namespace ladon
