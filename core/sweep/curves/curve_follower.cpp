#include "core/sweep/curves/curve_follower.h"

#include <algorithm>
#include <fstream>

#include "core/job/metrics_files.h"

namespace ladon {
namespace {

namespace fs = std::filesystem;

/// A shorter file is read from its start each time, since its rows are too few to be sure of its layout.
constexpr std::uint64_t shortest_resumed = 8192;

std::string bytes_at(std::istream& file, std::uint64_t offset, std::uint64_t count) {
  std::string bytes(count, '\0');
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), static_cast<std::streamsize>(count));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes;
}

std::string landmarks_of(std::istream& file, std::uint64_t offset) {
  const std::uint64_t count = std::min<std::uint64_t>(offset, 1024);
  return bytes_at(file, 0, count) + bytes_at(file, offset - count, count);
}

/// Where the last line that has a line break starts.
std::size_t start_of_last_line(const std::string& text) {
  const std::size_t end = text.rfind('\n');
  return end == std::string::npos || end == 0 ? 0 : text.rfind('\n', end - 1) + 1;
}

}  // namespace

CurveFollower::CurveFollower(fs::path folder, std::string step_name)
    : folder_(std::move(folder)), step_name_(std::move(step_name)) {
  find_file();
  stale_ = seen_ = version();
}

void CurveFollower::find_file() {
  // In a folder with many files, the search takes at most a twentieth of the time.
  const auto start = std::chrono::steady_clock::now();
  const std::vector<fs::path> files = Curves::files_of(folder_);
  next_search_ = start + 20 * (std::chrono::steady_clock::now() - start);
  file_ = files.empty() ? folder_ / curves_file : files.back();
}

CurveFollower::Version CurveFollower::version() const {
  std::error_code absent;
  const Version version{file_, fs::file_size(file_, absent), fs::last_write_time(file_, absent)};
  return absent ? Version() : version;
}

CurveFollower::Points CurveFollower::look() {
  if (std::chrono::steady_clock::now() >= next_search_) find_file();
  return version() == seen_ ? Points() : read(false);
}

CurveFollower::Points CurveFollower::last_look() {
  find_file();
  return read(true);
}

void CurveFollower::rewind() {
  seen_ = stale_;
  offset_ = 0;
}

CurveFollower::Points CurveFollower::read(bool is_complete) try {
  seen_ = version();
  if (seen_ == stale_) return {};
  std::ifstream file(file_, std::ios::binary);
  if (offset_ < shortest_resumed || seen_.size < offset_ || landmarks_of(file, offset_) != landmarks_) offset_ = 0;
  const std::string text = bytes_at(file, offset_, seen_.size - offset_);
  const auto lines = [&](std::string part) { return text::LineReader::of_text(std::move(part), file_.string()); };
  if (offset_ == 0) reader_ = CurveReader::survey([&] { return lines(text); }, step_name_);
  if (!reader_) return {};

  Points points;
  const auto read_with = [&](CurveReader& reader, std::string part) {
    return reader.read(lines(std::move(part)), is_complete, [&](std::size_t column, Curves::Point point) {
      points[reader.columns()[column].name].push_back(point);
    });
  };
  // An app adds a validation to the last row by writing that row again, so it is read by a copy that is thrown away.
  const std::size_t settled = start_of_last_line(text);
  const CurveReader before = *reader_;
  if (read_with(*reader_, text.substr(0, settled))) {
    CurveReader copy = *reader_;
    read_with(copy, text.substr(settled));
    offset_ += settled;
    landmarks_ = landmarks_of(file, offset_);
  } else {
    // The cut may have gone through a quoted cell of several lines.
    CurveReader copy = *(reader_ = before);
    points.clear();
    read_with(copy, text);
  }
  return points;
} catch (const text::ReadError&) {
  return {};  // The file is caught in the middle of a write, or else the report will say what is wrong with it.
}

}  // namespace ladon
