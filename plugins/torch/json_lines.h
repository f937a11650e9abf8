#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

/// What the readers of data files share. Failures are thrown as Error.
namespace ladon {

/// Refuses a file that starts as UTF-16 or UTF-32 does. `source` names it.
void refuse_wide_text(std::string_view content, const std::string& source);
/// One line of a JSONL file, which must be an object.
nlohmann::json parse_json_line(std::string_view line);

}  // namespace ladon
