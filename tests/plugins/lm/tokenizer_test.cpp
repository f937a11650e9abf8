#include <algorithm>
#include <random>

#include <gtest/gtest.h>

#include <ladon/lm/text_stream.h>
#include <ladon/lm/tokenizer.h>

#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

using lm::Tokenizer;
using lm::Tokens;

std::shared_ptr<Tokenizer> open_tokenizer(const std::string& name) {
  return build<Tokenizer>("_target_: ladon.lm.PretrainedTokenizer\nname: " + name);
}

// Feeds the text in pieces of `size` bytes, each extended to the end of its last character.
Tokens encode_in_pieces(lm::TokenStream& stream, std::string_view text, std::size_t size) {
  Tokens tokens;
  while (!text.empty()) {
    std::size_t length = std::min(size, text.size());
    while (length < text.size() && (text[length] & 0xC0) == 0x80) ++length;
    stream.add(text.substr(0, length), /*ends=*/false, tokens);
    text.remove_prefix(length);
  }
  stream.add("", /*ends=*/true, tokens);
  return tokens;
}

std::string decode_one_by_one(const Tokenizer& tokenizer, const Tokens& tokens) {
  lm::TextStream stream(tokenizer);
  std::string text;
  for (const lm::Token token : tokens) text += stream.add(token);
  return text + stream.finish();
}

void expect_cases(const Tokenizer& tokenizer, const Config& cases) {
  ASSERT_FALSE(cases.elements().empty());
  const auto stream = tokenizer.stream();
  for (const Config& each : cases.elements()) {
    const std::string text = each["text"].written().string();
    const auto ids = each.get<Tokens>("ids");
    EXPECT_EQ(tokenizer.encode(text), ids) << text;
    for (const std::size_t size : {1, 2, 5, 31}) EXPECT_EQ(encode_in_pieces(*stream, text, size), ids) << text;
    EXPECT_EQ(tokenizer.decode(ids), each["decoded"].written().string());
    EXPECT_EQ(decode_one_by_one(tokenizer, ids), each["decoded"].written().string());
    Tokens halved;
    for (std::size_t i = 0; i < ids.size(); i += 2) halved.push_back(ids[i]);
    EXPECT_EQ(tokenizer.decode(halved), each["halved"].written().string());
  }
}

TEST(Tokenizer, AgreesWithTransformersOnSmolLM2AndGpt2) {
  LADON_SKIP_WITHOUT_REFERENCE();
  const std::vector<std::string> names{"HuggingFaceTB/SmolLM2-135M-Instruct", "distilbert/distilgpt2"};
  const auto all = Config(parse_json(run_reference({"pretrained_tokens", names[0], names[1]}))).elements();
  for (std::size_t i = 0; i < names.size(); ++i) {
    SCOPED_TRACE(names[i]);
    const auto tokenizer = open_tokenizer(names[i]);
    expect_cases(*tokenizer, all.at(i)["cases"]);
    EXPECT_EQ(tokenizer->bos(), all[i].get<lm::Token>("bos"));
    EXPECT_EQ(tokenizer->eos(), all[i].get<lm::Token>("eos"));
    EXPECT_EQ(tokenizer->vocabulary(), all[i].get<std::int64_t>("size"));
    EXPECT_EQ(tokenizer->added_bos(), std::nullopt);
  }
}

TEST(Tokenizer, AgreesWithTheTokenizersLibraryOnEachKindOfStep) {
  LADON_SKIP_WITHOUT_REFERENCE();
  const TempDir dir;
  run_reference({"tokenizer_variants", dir.path()});
  for (const char* variant : {"llama3", "nfc", "literal"}) {
    SCOPED_TRACE(variant);
    expect_cases(*open_tokenizer(dir.path() / variant), Config(load(dir.path() / variant / "cases.json")));
  }
}

TEST(Tokenizer, AgreesWithTransformersOnByteFallbackAndMetaspace) {
  LADON_SKIP_WITHOUT_REFERENCE();
  const TempDir dir;
  run_reference({"sentencepiece_tokenizers", dir.path()});
  std::vector<std::string> command{"folder_tokens"};
  for (const char* variant : {"prepend", "nfc_prepend", "first", "phrases", "never", "unknown", "unfused"}) {
    command.push_back(dir.path() / variant);
  }
  const auto all = Config(parse_json(run_reference(command))).elements();
  for (std::size_t i = 1; i < command.size(); ++i) {
    SCOPED_TRACE(command[i]);
    const auto tokenizer = open_tokenizer(command[i]);
    expect_cases(*tokenizer, all.at(i - 1)["cases"]);
    const std::optional<lm::Token> bos = tokenizer->added_bos();
    EXPECT_EQ(bos ? Tokens{*bos} : Tokens(), all[i - 1].get<Tokens>("added"));
  }

  for (const char* variant : {"prepend", "first", "phrases"}) {
    const auto tokenizer = open_tokenizer(dir.path() / variant);
    Tokens tokens = tokenizer->encode("fox");
    for (const char* rest : {"es", " jump"}) {
      for (const lm::Token token : tokenizer->encode_continuation(rest)) tokens.push_back(token);
    }
    EXPECT_EQ(tokenizer->decode(tokens), "foxes jump") << variant;
  }

  // A long text is not held whole, although this tokenizer has no step that splits it into words.
  const auto tokenizer = open_tokenizer(dir.path() / "prepend");
  Tokens early;
  tokenizer->stream()->add("The quick brown fox jumps, and then it jumps again", /*ends=*/false, early);
  EXPECT_TRUE(tokenizer->decode(early).starts_with("The quick brown"));
}

TEST(Tokenizer, ATextStreamHoldsBackAnUnfinishedCharacter) {
  const auto tokenizer = open_tokenizer(tiny_llama());
  lm::TextStream stream(*tokenizer);
  const Tokens tokens = tokenizer->encode("a🐢");
  std::vector<std::string> pieces;
  for (const lm::Token token : tokens) pieces.push_back(stream.add(token));
  EXPECT_EQ(pieces, (std::vector<std::string>{"a", "", "", "", "🐢"}));
  EXPECT_EQ(stream.add(tokens[1]), "");
  EXPECT_EQ(stream.finish(), "\uFFFD");
  EXPECT_EQ(stream.finish(), "");
}

TEST(Tokenizer, DecodesWhatItEncodedLessTheSpecialTokens) {
  const auto tokenizer = open_tokenizer(tiny_llama());
  EXPECT_EQ(tokenizer->encode("<s> Ada Berg called.").size(), 5U);
  const std::string text = "żółw 🐢\r\n" + std::string(100'000, ' ');
  EXPECT_EQ(tokenizer->decode(tokenizer->encode("<s>" + text + "</s>")), text);
  EXPECT_EQ(error_of([&] { tokenizer->encode("caf\xE9"); }), "cannot tokenize a text that is not valid UTF-8");
}

TEST(Tokenizer, AStreamGivesTheTokensOfTheWholeTextWhereverItIsCut) {
  const std::vector<std::string> parts{" ",      "  ", "\n",     "\r\n",   "The",    " name", "ll", "'",
                                       "'l",     "7",  "<s>",    "</",     "s>",     "<s",    ".",  "e",
                                       "\u0301", "中", "\u1100", "\u1161", "\u0323", "🐢"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must be repeatable.
  std::string text;
  for (int i = 0; i < 5000; ++i) text += parts[random() % parts.size()];

  const auto after = [](const std::string& pattern) {
    return R"("pre_tokenizer":{"type":"Sequence","pretokenizers":[{"type":"Digits"},{"type":"Split","behavior":)"
           R"("Isolated","pattern":{"Regex":")" +
           pattern + R"("}},{"type":"ByteLevel"}]},"unused":)";
  };
  const std::vector<std::pair<std::string, std::string>> edits{
      {R"("normalizer":null)", R"("normalizer":null)"},
      {R"("normalizer":null)", R"("normalizer":{"type":"NFC"})"},
      {R"("normalized":false)", R"("normalized":true)"},
      {R"("pre_tokenizer":)", after(R"((?<=Th)e|^T|l$|\\bna)")},
      {R"("pre_tokenizer":)", after(R"(\\s*[\\r\\n]+|\\s+(?!\\S)|.{1,3})")}};
  for (const auto& [from, to] : edits) {
    const TempDir dir;
    const auto tokenizer = open_tokenizer(edited_tiny_llama(dir, "tokenizer.json", from, to));
    const Tokens whole = tokenizer->encode(text);
    const auto stream = tokenizer->stream();
    for (const std::size_t size : {1, 3, 7, 100}) EXPECT_TRUE(encode_in_pieces(*stream, text, size) == whole) << to;

    Tokens early;
    stream->add(text, /*ends=*/false, early);
    EXPECT_GT(early.size() + 100, whole.size()) << to;
  }
}

TEST(Tokenizer, RefusesByNameWhatItDoesNotImplement) {
  const TempDir dir;
  const auto refusal = [&](const std::string& from, const std::string& to) {
    const auto folder = edited_tiny_llama(dir, "tokenizer.json", from, to);
    const std::string text = unquoted(error_of([&] { open_tokenizer(folder); }));
    const std::string start = "test.yaml:2: name: " + (folder / "tokenizer.json").string() + ": ";
    return text.starts_with(start) ? text.substr(start.size()) : text;
  };
  EXPECT_EQ(refusal(R"("BPE")", R"("Unigram")"), "the tokenizer model Unigram is not supported");
  EXPECT_EQ(refusal(R"("ByteLevel")", R"("Whitespace")"), "the pre-tokenizer Whitespace is not supported");
  EXPECT_EQ(refusal(R"("normalizer":null)", R"("normalizer":{"type":"NFKC"})"), "the normalizer NFKC is not supported");
  EXPECT_EQ(refusal(R"("dropout":null)", R"("dropout":0.5)"), "BPE with dropout: 0.5 is not supported");
  EXPECT_EQ(refusal(R"("lstrip":false)", R"("lstrip":true)"),
            R"(the added token "<s>" with lstrip: true is not supported)");
  EXPECT_EQ(refusal(R"("merges":[)", R"("merges":["q z",)"), "merge 0 is outside the vocabulary");
}

}  // namespace
}  // namespace ladon::test
