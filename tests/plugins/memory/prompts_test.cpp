#include "plugins/memory/tasks/prompts.h"

#include <set>

#include <gtest/gtest.h>

#include <ladon/files.h>

#include "plugins/memory/tasks/longbench.h"
#include "tests/plugins/support.h"

namespace ladon::test {
namespace {

class PromptBuilding : public testing::Test {
 protected:
  memory::PromptBuilder builder(const std::string& settings) const {
    const Config node(parse_yaml("{" + settings + "}", "test.yaml"));
    return {tokenizer, {}, node.as<memory::PromptOptions>()};
  }
  lm::Tokens prompt(const std::string& settings) const { return builder(settings).prompt(task, "Ada").tokens; }
  lm::Tokens tokens(const std::string& text) const { return tokenizer->encode(text); }
  void open(const std::filesystem::path& folder) {
    tokenizer = build<lm::Tokenizer>("_target_: ladon.lm.PretrainedTokenizer", {{"name", folder.string()}});
  }
  void SetUp() override { open(tiny_llama()); }

  std::shared_ptr<lm::Tokenizer> tokenizer;
  memory::Task task;
  TempDir dir;
};

TEST_F(PromptBuilding, AutoAddsBosOnlyWhereTransformersDoes) {
  EXPECT_EQ(prompt(""), tokens("<s>Ada"));
  EXPECT_EQ(prompt("add_bos_token: auto, chat_template: auto"), tokens("Ada"));
  open(edited_tiny_llama(dir, "tokenizer.json", R"("post_processor":null)",
                         R"("post_processor":{"type":"Sequence","processors":[{"type":"ByteLevel"},)"
                         R"({"type":"TemplateProcessing","single":[{"SpecialToken":{"id":"B"}},{"Sequence":{}}],)"
                         R"("special_tokens":{"B":{"ids":[)" +
                             std::to_string(tokenizer->bos().value()) + "]}}}]}"));
  EXPECT_EQ(prompt("add_bos_token: auto"), tokens("<s>Ada"));
  EXPECT_EQ(prompt("add_bos_token: false"), tokens("Ada"));
}

TEST_F(PromptBuilding, AChatPromptNeverHasTwoBosTokens) {
  for (const std::string bos : {"true", "false", "auto"}) {
    EXPECT_EQ(prompt("chat_template: mistral, add_bos_token: " + bos), tokens("<s> [INST] Ada [/INST]"));
    EXPECT_EQ(prompt("chat_template: {base: mistral, start: ''}, add_bos_token: " + bos),
              tokens(std::string(bos == "true" ? "<s>" : "") + " [INST] Ada [/INST]"));
  }
}

TEST_F(PromptBuilding, ALongChatPromptLosesTheMiddleOfItsMessage) {
  memory::Prompt long_prompt = builder("chat_template: mistral_nemo").prompt(task, "0123456789");
  const std::int64_t frame = std::ssize(tokens("<s>[INST][/INST]"));
  EXPECT_FALSE(long_prompt.cut_to_fit(frame + 10));
  EXPECT_TRUE(long_prompt.cut_to_fit(frame + 4));
  EXPECT_EQ(long_prompt.tokens, tokens("<s>[INST]0189[/INST]"));
  EXPECT_THROW(long_prompt.cut_to_fit(frame + 1), ConfigError);
}

TEST_F(PromptBuilding, AnAnswerIsWrittenAndEndedAsTheTemplateSays) {
  const memory::PromptBuilder chat = builder("chat_template: {user: {}, assistant: {before: 'A:', after: '{bos}'}}");
  EXPECT_EQ(chat.answer(task, "Who?", "Ada"), tokens("Ada"));
  EXPECT_EQ(chat.stop_tokens(), tokens("</s><s>"));
  task.chat_template = false;
  EXPECT_EQ(chat.answer(task, "Who?", "Ada"), tokens(" Ada"));
  EXPECT_EQ(prompt("chat_template: mistral"), tokens("<s>Ada"));
}

TEST_F(PromptBuilding, SixOfLongBenchsTasksTakeNoChatTemplate) {
  std::set<std::string> plain;
  for (const std::string& name : memory::longbench_names()) {
    if (!memory::longbench_task(name + "_e").value().chat_template) plain.insert(name);
  }
  EXPECT_EQ(plain, (std::set<std::string>{"trec", "triviaqa", "samsum", "lsht", "lcc", "repobench-p"}));
}

}  // namespace
}  // namespace ladon::test
