#include "core/sweep/report/page.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/process/descriptor.h"
#include "core/sweep/report/page_data.h"
#include "core/text/text.h"
#include "page_assets.h"

namespace ladon {
namespace {

/// Release 0.1's pages have this line too.
constexpr std::string_view page_policy =
    R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; )"
    R"(script-src 'unsafe-inline'">)";
constexpr std::string_view data_tag = R"(<script id="data" type="application/json">)";

}  // namespace

// All of the users' text is in the data, where no `<` is left that could end its element.
void write_page(const std::filesystem::path& file, Report& report, Updates updates) {
  const PageData data = PageData::of(report, updates);
  const std::string html = fmt::format(R"(<!DOCTYPE html>
<html lang="en" id="page">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
{}
<title>ladon report</title>
<style>{}</style>
</head>
<body>
<noscript>This page needs JavaScript. ladon --report prints the table, and --format json gives its data.</noscript>
{}{}</script>
<script>"use strict";
{}</script>
</body>
</html>
)",
                                       page_policy, page::style, data_tag, text::replace_all(data.json, "<", "\\u003c"),
                                       fmt::join(page::scripts, "\n"));
  replace_file(file, html, data.readers);
}

bool is_report_page(std::string_view html) {
  return html.find(page_policy) != std::string_view::npos && html.find(data_tag) != std::string_view::npos;
}

}  // namespace ladon
