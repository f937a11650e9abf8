#include "plugins/lm/tokenizer/tokenizer_json.h"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ladon/error.h>
#include <ladon/files.h>

#include "core/text/text.h"
#include "plugins/lm/tokenizer/bpe.h"

namespace ladon::lm {
namespace {

using Json = nlohmann::json;
using Definition = BpeTokenizer::Definition;

// GPT-2's words, which the ByteLevel step has built in.
constexpr std::string_view gpt2_words = R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

[[noreturn]] void refuse(std::string_view what) { throw Error(fmt::format("{} is not supported", what)); }

const Json& member(const Json& object, const char* key) {
  static const Json absent;
  return object.contains(key) ? object[key] : absent;
}

// Refuses each of the flags that is set to anything but null, false or "".
void refuse_flags(const Json& object, std::string_view owner, std::initializer_list<const char*> flags) {
  for (const char* flag : flags) {
    const Json& value = member(object, flag);
    const bool off = value.is_null() || value == false || (value.is_string() && value.get<std::string>().empty());
    if (!off) refuse(fmt::format("{} with {}: {}", owner, flag, value.dump()));
  }
}

// A stage is null, one step, or a Sequence of steps.
std::vector<Json> steps_of(const Json& stage, const char* list) {
  if (stage.is_null()) return {};
  return stage.at("type") == "Sequence" ? stage.at(list).get<std::vector<Json>>() : std::vector<Json>(1, stage);
}

// The file spells a byte as itself if it is visible in Latin-1, and numbers the other bytes from U+0100 on.
std::optional<std::string> spelled_bytes(const std::string& spelling) {
  static const std::unordered_map<char32_t, char> bytes_by_character = [] {
    std::unordered_map<char32_t, char> table;
    char32_t stand_in = 0x100;
    for (char32_t byte = 0; byte < 0x100; ++byte) {
      const bool visible = (byte > 0x20 && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
      table[visible ? byte : stand_in++] = static_cast<char>(byte);
    }
    return table;
  }();
  std::string bytes;
  for (const char32_t character : text::code_points(spelling)) {
    const auto found = bytes_by_character.find(character);
    if (found == bytes_by_character.end()) return std::nullopt;
    bytes += found->second;
  }
  return bytes;
}

void read_pre_tokenizers(const Json& stage, Definition& definition) {
  bool byte_level = false;
  for (const Json& step : steps_of(stage, "pretokenizers")) {
    const auto type = step.at("type").get<std::string>();
    if (byte_level) refuse(fmt::format("the pre-tokenizer {} after ByteLevel", type));
    if (type == "ByteLevel") {
      byte_level = true;
      refuse_flags(step, type, {"add_prefix_space"});
      if (step.value("use_regex", true)) definition.splitters.emplace_back(gpt2_words);
    } else if (type == "Digits") {
      definition.splitters.emplace_back(step.value("individual_digits", false) ? R"(\p{N})" : R"(\p{N}+)");
    } else if (type == "Split") {
      refuse_flags(step, type, {"invert"});
      if (step.at("behavior") != "Isolated") refuse("Split with behavior: " + step.at("behavior").dump());
      const Json& pattern = step.at("pattern");
      definition.splitters.emplace_back(pattern.contains("Regex")
                                            ? pattern["Regex"].get<std::string>()
                                            : Regex::escape(pattern.at("String").get<std::string>()));
    } else {
      refuse("the pre-tokenizer " + type);
    }
  }
  if (!byte_level) refuse("a tokenizer without the ByteLevel pre-tokenizer");
}

// A merge is ["left", "right"], or in older files "left right".
std::pair<std::string, std::string> read_merge(const Json& merge) {
  std::optional<std::string> left;
  std::optional<std::string> right;
  if (merge.is_array()) {
    left = spelled_bytes(merge.at(0));
    right = spelled_bytes(merge.at(1));
  } else if (const auto& text = merge.get_ref<const std::string&>(); text.find(' ') != std::string::npos) {
    left = spelled_bytes(text.substr(0, text.find(' ')));
    right = spelled_bytes(text.substr(text.find(' ') + 1));
  }
  if (!left || !right) throw Error(fmt::format("the merge {} is not a pair of byte-level tokens", merge.dump()));
  return {*left, *right};
}

void read_model(const Json& model, Definition& definition) {
  if (const auto type = model.value("type", "BPE"); type != "BPE") refuse("the tokenizer model " + type);
  refuse_flags(model, "BPE", {"byte_fallback", "dropout", "continuing_subword_prefix", "end_of_word_suffix"});
  definition.whole_words_first = model.value("ignore_merges", false);
  for (const auto& [spelling, id] : model.at("vocab").items()) {
    // Anything else is an added token, which is listed again as such.
    if (auto bytes = spelled_bytes(spelling)) definition.vocabulary.emplace(std::move(*bytes), id.get<Token>());
  }
  const auto is_byte = [](const auto& entry) { return entry.first.size() == 1; };
  if (std::ranges::count_if(definition.vocabulary, is_byte) < 256) refuse_flags(model, "BPE", {"unk_token"});
  for (const Json& merge : model.at("merges")) definition.merges.push_back(read_merge(merge));
}

// The post-processor only adds tokens around a text, which `encode` leaves to its caller.
Definition read_definition(const Json& root) {
  Definition definition;
  read_model(root.at("model"), definition);
  read_pre_tokenizers(member(root, "pre_tokenizer"), definition);
  for (const Json& step : steps_of(member(root, "normalizer"), "normalizers")) {
    if (step.at("type") != "NFC") refuse("the normalizer " + step.at("type").get<std::string>());
    definition.nfc = true;
  }
  for (const Json& step : steps_of(member(root, "decoder"), "decoders")) {
    if (step.at("type") != "ByteLevel") refuse("the decoder " + step.at("type").get<std::string>());
  }
  for (const Json& token : member(root, "added_tokens")) {
    refuse_flags(token, "the added token " + token.at("content").dump(), {"lstrip", "rstrip", "single_word"});
    definition.added.push_back(
        {token.at("content"), token.at("id"), token.value("special", false), token.value("normalized", false)});
  }
  return definition;
}

// A token is named by its text, or by an object that has it as `content`.
std::optional<Token> named_token(const Json& name, const Definition& definition) {
  if (name.is_null()) return std::nullopt;
  const auto text = (name.is_object() ? name.at("content") : name).get<std::string>();
  const auto added = std::ranges::find(definition.added, text, &BpeTokenizer::AddedToken::text);
  if (added != definition.added.end()) return added->id;
  if (const auto found = definition.vocabulary.find(text); found != definition.vocabulary.end()) return found->second;
  throw Error(fmt::format("the token '{}' is not in the vocabulary", text));
}

// Runs `action`, and puts the name of `file` before the message of its error.
template <class Action>
auto blaming(const std::filesystem::path& file, const Action& action) {
  try {
    return action();
  } catch (const Json::exception& error) {
    const std::string_view text = error.what();  // "[json.exception.KIND] REASON"
    throw Error(fmt::format("{} is malformed: {}", file.string(), text.substr(text.find(' ') + 1)));
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", file.string(), error.diagnostic().message));
  }
}

}  // namespace

std::shared_ptr<Tokenizer> read_tokenizer(
    const std::filesystem::path& file, const std::optional<std::filesystem::path>& settings,
    const std::function<std::optional<std::filesystem::path>()>& find_model_config) {
  std::string text = read_file(file);
  Definition definition = blaming(file, [&] { return read_definition(Json::parse(text)); });
  definition.files["tokenizer.json"] = std::move(text);
  if (settings) {
    text = definition.files["tokenizer_config.json"] = read_file(*settings);
    blaming(*settings, [&] {
      const Json root = Json::parse(text);
      definition.bos = named_token(member(root, "bos_token"), definition);
      definition.eos = named_token(member(root, "eos_token"), definition);
    });
  }
  if (const auto config = definition.bos || definition.eos ? std::nullopt : find_model_config()) {
    blaming(*config, [&] {
      const Json root = Json::parse(read_file(*config));
      if (const Json& id = member(root, "bos_token_id"); id.is_number_unsigned()) definition.bos = id.get<Token>();
      if (const Json& id = member(root, "eos_token_id"); id.is_number_unsigned()) definition.eos = id.get<Token>();
    });
  }
  return blaming(file, [&] { return std::make_shared<BpeTokenizer>(std::move(definition)); });
}

}  // namespace ladon::lm
