#include "plugins/lm/tokenizer/tokenizer_json.h"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <ladon/error.h>
#include <ladon/files.h>

#include "core/text/text.h"
#include "plugins/lm/tokenizer/bpe_tokenizer.h"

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

// A text that is looked for in others, which an empty one cannot be.
std::string sought_text(const Json& text, std::string_view step) {
  if (text.get_ref<const std::string&>().empty()) refuse(fmt::format("{} with an empty text", step));
  return text.get<std::string>();
}

std::string replaced_text(const Json& step) {
  if (step.at("pattern").contains("Regex")) refuse("Replace with a regular expression");
  return sought_text(step["pattern"].at("String"), "Replace");
}

BpeTokenizer::Metaspace read_metaspace(const Json& step) {
  using enum BpeTokenizer::Metaspace::Prepend;
  // Older files have only add_prefix_space.
  const std::string scheme = step.value("add_prefix_space", true) ? step.value("prepend_scheme", "always") : "never";
  if (scheme != "always" && scheme != "first" && scheme != "never") refuse("Metaspace with prepend_scheme: " + scheme);
  return {sought_text(step.at("replacement"), "Metaspace"), scheme == "always"  ? always
                                                            : scheme == "first" ? first
                                                                                : never};
}

void read_normalizers(const Json& stage, Definition& definition) {
  for (const Json& step : steps_of(stage, "normalizers")) {
    const auto type = step.at("type").get<std::string>();
    if (type == "NFC") {
      if (!definition.normalizers.empty()) refuse("NFC after another normalizer");
      definition.nfc = true;
    } else if (type == "Prepend") {
      definition.normalizers.emplace_back(
          [prefix = step.at("prepend").get<std::string>()](std::string_view piece, bool begins) {
            return (begins && !piece.empty() ? prefix : "") + std::string(piece);
          });
    } else if (type == "Replace") {
      const std::string old = replaced_text(step);
      if (text::code_points(old).size() > 1) refuse("the normalizer Replace with a pattern of several characters");
      definition.normalizers.emplace_back(
          [old, content = step.at("content").get<std::string>()](std::string_view piece, bool) {
            return text::replace_all(piece, old, content);
          });
    } else {
      refuse("the normalizer " + type);
    }
  }
}

void read_pre_tokenizers(const Json& stage, Definition& definition) {
  for (const Json& step : steps_of(stage, "pretokenizers")) {
    const auto type = step.at("type").get<std::string>();
    if (definition.model.byte_level) refuse(fmt::format("the pre-tokenizer {} after ByteLevel", type));
    if (type == "ByteLevel") {
      definition.model.byte_level = true;
      refuse_flags(step, type, {"add_prefix_space"});
      if (definition.metaspace) refuse("the pre-tokenizer ByteLevel after Metaspace");
      if (step.value("use_regex", true)) definition.splitters.emplace_back(gpt2_words);
    } else if (type == "Metaspace") {
      if (definition.metaspace || !definition.splitters.empty()) refuse("Metaspace after another pre-tokenizer");
      definition.metaspace = read_metaspace(step);
      const std::string mark = Regex::escape(definition.metaspace->mark);
      if (step.value("split", true)) definition.splitters.emplace_back(fmt::format("{0}[^{0}]*", mark));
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
}

// A byte-level vocabulary is held as bytes already, so it needs no decoder.
std::vector<Decoder> read_decoders(const Json& stage, bool byte_level) {
  if (stage.is_null() && !byte_level) return {decoders::fuse(" ")};
  std::vector<Decoder> all;
  for (const Json& step : steps_of(stage, "decoders")) {
    const auto type = step.at("type").get<std::string>();
    if (byte_level != (type == "ByteLevel")) {
      refuse(fmt::format("the decoder {} {} the ByteLevel pre-tokenizer", type, byte_level ? "with" : "without"));
    }
    if (type == "Replace") {
      all.push_back(decoders::replace(replaced_text(step), step.at("content")));
    } else if (type == "ByteFallback") {
      all.push_back(decoders::byte_fallback());
    } else if (type == "Fuse") {
      all.push_back(decoders::fuse());
    } else if (type == "Strip") {
      all.push_back(decoders::strip(sought_text(step.at("content"), type), step.at("start"), step.at("stop")));
    } else if (type == "Metaspace") {
      const auto [mark, prepend] = read_metaspace(step);
      all.push_back(decoders::metaspace(mark, prepend != BpeTokenizer::Metaspace::Prepend::never));
    } else if (!byte_level) {
      refuse("the decoder " + type);
    }
  }
  return all;
}

// A merge is ["left", "right"], or in older files "left right".
std::pair<std::string, std::string> read_merge(const Json& merge, bool byte_level) {
  const auto token = [&](const std::string& spelling) { return byte_level ? spelled_bytes(spelling) : spelling; };
  std::optional<std::string> left;
  std::optional<std::string> right;
  if (merge.is_array()) {
    left = token(merge.at(0));
    right = token(merge.at(1));
  } else if (const auto& text = merge.get_ref<const std::string&>(); text.find(' ') != std::string::npos) {
    left = token(text.substr(0, text.find(' ')));
    right = token(text.substr(text.find(' ') + 1));
  }
  if (!left || !right) {
    throw Error(fmt::format("the merge {} is not a pair of {}tokens", merge.dump(), byte_level ? "byte-level " : ""));
  }
  return {*left, *right};
}

void read_model(const Json& json, Bpe::Definition& model) {
  refuse_flags(json, "BPE", {"dropout", "continuing_subword_prefix", "end_of_word_suffix"});
  model.whole_words_first = json.value("ignore_merges", false);
  for (const auto& [spelling, id] : json.at("vocab").items()) {
    // What spells no bytes is an added token, which is listed again as such.
    if (auto token = model.byte_level ? spelled_bytes(spelling) : spelling) {
      model.vocabulary.emplace(std::move(*token), id.get<Token>());
    }
  }
  for (const Json& merge : json.at("merges")) model.merges.push_back(read_merge(merge, model.byte_level));

  if (model.byte_level) {
    const auto is_byte = [](const auto& entry) { return entry.first.size() == 1; };
    if (std::ranges::count_if(model.vocabulary, is_byte) < 256) {
      refuse_flags(json, "byte-level BPE that lacks some bytes", {"unk_token", "byte_fallback"});
    }
    return;
  }
  model.byte_fallback = json.value("byte_fallback", false);
  model.fuse_unknown = json.value("fuse_unk", false);
  if (const Json& unknown = member(json, "unk_token"); !unknown.is_null()) {
    model.unknown = json["vocab"].at(unknown.get<std::string>()).get<Token>();
  }
}

// The post-processor only adds tokens around a text, which `encode` leaves to its caller. This is the one before it.
std::optional<Token> read_added_bos(const Json& stage) {
  for (const Json& step : steps_of(stage, "processors")) {
    if (step.contains("cls")) return step["cls"].at(1).get<Token>();
    if (step.at("type") != "TemplateProcessing") continue;
    if (const Json& first = member(step.at("single").at(0), "SpecialToken"); !first.is_null()) {
      return step.at("special_tokens").at(first.at("id").get<std::string>()).at("ids").at(0).get<Token>();
    }
  }
  return std::nullopt;
}

Definition read_definition(const Json& root) {
  const Json& model = root.at("model");
  if (const auto type = model.value("type", "BPE"); type != "BPE") refuse("the tokenizer model " + type);
  Definition definition;
  read_pre_tokenizers(member(root, "pre_tokenizer"), definition);
  read_model(model, definition.model);
  read_normalizers(member(root, "normalizer"), definition);
  definition.decoders = read_decoders(member(root, "decoder"), definition.model.byte_level);
  definition.added_bos = read_added_bos(member(root, "post_processor"));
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
  const auto& vocabulary = definition.model.vocabulary;
  if (const auto found = vocabulary.find(text); found != vocabulary.end()) return found->second;
  throw Error(fmt::format("the token '{}' is not in the vocabulary", text));
}

// tokenizer_config.json has one template, or a map or a list of named ones.
std::optional<std::string> default_chat_template(const Json& templates) {
  if (templates.is_string()) return templates.get<std::string>();
  if (templates.contains("default")) return templates["default"].get<std::string>();
  for (const Json& each : templates) {
    if (member(each, "name") == "default") return each.at("template").get<std::string>();
  }
  return std::nullopt;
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

std::shared_ptr<Tokenizer> read_tokenizer(const std::filesystem::path& file, const FindFile& find) {
  std::string text = read_file(file);
  Definition definition = blaming(file, [&] { return read_definition(Json::parse(text)); });
  definition.files["tokenizer.json"] = std::move(text);
  std::optional<std::string> chat_template;
  if (const auto settings = find("tokenizer_config.json")) {
    text = definition.files["tokenizer_config.json"] = read_file(*settings);
    blaming(*settings, [&] {
      const Json root = Json::parse(text);
      definition.bos = named_token(member(root, "bos_token"), definition);
      definition.eos = named_token(member(root, "eos_token"), definition);
      chat_template = default_chat_template(member(root, "chat_template"));
    });
  }
  if (const auto config = definition.bos || definition.eos ? std::nullopt : find("config.json")) {
    blaming(*config, [&] {
      const Json root = Json::parse(read_file(*config));
      if (const Json& id = member(root, "bos_token_id"); id.is_number_unsigned()) definition.bos = id.get<Token>();
      if (const Json& id = member(root, "eos_token_id"); id.is_number_unsigned()) definition.eos = id.get<Token>();
    });
  }
  definition.find_chat_template = [find, chat_template] {
    const auto own_file = find("chat_template.jinja");
    return own_file ? read_file(*own_file) : chat_template;
  };
  return blaming(file, [&] { return std::make_shared<BpeTokenizer>(std::move(definition)); });
}

}  // namespace ladon::lm
