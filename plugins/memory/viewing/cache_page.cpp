#include "plugins/memory/viewing/cache_page.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <ladon/files.h>
#include <ladon/lm/text_stream.h>

#include "cache_page_assets.h"
#include "core/text/text.h"
#include "plugins/lm/tokenizer/bpe_tokenizer.h"
#include "plugins/memory/policy/schedule.h"

namespace ladon::memory {
namespace {

// Each token's part of the text. A character that spans several tokens goes with the last. Decoding drops the special
// tokens, but they take slots like any other, so they are shown by name.
std::vector<std::string> spell_each(const lm::Tokenizer& tokenizer, const lm::Tokens& tokens) {
  const auto* bpe = dynamic_cast<const lm::BpeTokenizer*>(&tokenizer);
  lm::TextStream stream(tokenizer);
  std::vector<std::string> pieces;
  for (const lm::Token token : tokens) {
    const auto* added = bpe != nullptr ? bpe->find_added(token) : nullptr;
    pieces.push_back(added != nullptr && added->special ? added->text : stream.add(token));
  }
  if (!pieces.empty()) pieces.back() += stream.finish();
  return pieces;
}

}  // namespace

// All of the user's text is in the data, where no `<` is left that could end its element.
void write_cache_page(const std::filesystem::path& folder, const std::string& title, const PromptEvaluator& evaluator,
                      const CacheTrace& trace) {
  lm::Tokens tokens = trace.prompt;
  tokens.insert(tokens.end(), trace.answer.begin(), trace.answer.end());
  const nlohmann::json data = {{"title", title},
                               {"schedule", in_words(evaluator.model().schedule(evaluator.model().policy()))},
                               {"tokens", spell_each(evaluator.tokenizer(), tokens)},
                               {"promptTokens", trace.prompt.size()},
                               {"slotsAtAnswer", trace.usage.peak_at_logits},
                               {"peak", trace.usage.peak},
                               {"updates", trace.evictions.updates},
                               {"lastKept", trace.evictions.last_kept}};
  const std::string json = data.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  write_file(folder / "cache.html", fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>ladon cache</title>
<style>{}</style>
</head>
<body>
<noscript>This page needs JavaScript.</noscript>
<script id="data" type="application/json">{}</script>
<script>"use strict";
{}</script>
</body>
</html>
)",
                                                cache_page::style, text::replace_all(json, "<", "\\u003c"),
                                                fmt::join(cache_page::scripts, "\n")));
}

}  // namespace ladon::memory
