#pragma once

#include <filesystem>
#include <string_view>

#include "core/sweep/report/report.h"

namespace ladon {

inline constexpr const char* page_file = "report.html";

/// Whether something will write the page again while its jobs run, so that it should reload itself.
enum class Updates : bool { none, automatic };

/// Writes a page that needs no other file and no network. It holds the jobs as data, from which its script draws
/// everything. If it quotes a file that only its owner may read, so is the page. What cannot be read is added to the
/// report's warnings.
void write_page(const std::filesystem::path& file, Report& report, Updates updates);

/// Whether ladon has written this HTML.
bool is_report_page(std::string_view html);

}  // namespace ladon
