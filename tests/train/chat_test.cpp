#include <ladon/codec.h>
#include <ladon/files.h>
#include <ladon/formats.h>

#include "tests/train/support.h"

namespace ladon::test {
namespace {

std::string chat_message(const std::string& role, const std::string& content) {
  return R"({"role": ")" + role + R"(", "content": ")" + content + "\"}";
}

std::string chat_record(const Words& contents) {
  std::string list;
  for (std::size_t i = 0; i < contents.size(); ++i) {
    list += (i == 0 ? "" : ", ") + chat_message(i % 2 == 0 ? "user" : "assistant", contents[i]);
  }
  return R"({"messages": [)" + list + "]}\n";
}

class TrainChat : public Train {
 protected:
  Words chat(const std::string& run, const std::string& records) const {
    dir.write(run + ".jsonl", records);
    return smoke(run) + Words{"network=llama",
                              "network.hidden_size=8",
                              "data=chat",
                              "data.train=" + run + ".jsonl",
                              "data.chat_template=mistral",
                              "data.validation_fraction=0",
                              "max_steps=2"};
  }
};

// transformers applies the template that the checkpoint holds, and finds the assistant's turns by itself.
TEST_F(TrainChat, MistralAndQwenLearnTheAssistantsTurnsAsInPyTorch) {
  if (!reference_python()) GTEST_SKIP() << "needs the reference packages: scripts/test --reference";
  const RunResult made = run_program({*reference_python(), source_dir() / "tests/plugins/reference.py",
                                      "llama_relatives", "models", source_dir() / "data/tiny-llama"},
                                     options());
  ASSERT_EQ(made.status, 0) << made.err;
  dir.write("talks.jsonl", chat_record({"Who called?", "Ada Berg called.", "Who left?", "Ben Cruz"}) +
                               chat_record({"Notes:", "The road looks cold."}) +
                               chat_record({"a", "Eva", "b", "Ito", "c", "left.", "And then?"}));
  const Words names{"mistral_window", "qwen2_window", "qwen3_window"};
  for (const std::string& name : names) {
    const Words settings{"network=pretrained",
                         "network.name=models/" + name,
                         "data=chat",
                         "data.train=talks.jsonl",
                         "data.chat_template=mistral",
                         "data.validation_fraction=0",
                         "shuffle=false",
                         "batch_size=2",
                         "optimizer=sgd",
                         "clip_norm=0.5",
                         "schedule.steps=2"};
    succeed(smoke(name + "-first") + settings + Words{"max_steps=0"});
    succeed(smoke(name) + settings + Words{"max_steps=5"});
  }
  const RunResult reference =
      run_program(Words{*reference_python(), source_dir() / "tests/train/reference.py"} + names, options());
  ASSERT_EQ(reference.status, 0) << reference.err;
  const Config expected(parse_json(reference.out));
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    for (const char* metric : {"loss", "gradient_norm"}) {
      expect_close(column(name, metric), expected[name].get<Numbers>(metric), 1e-4);
    }
    EXPECT_LT(expected[name].get<double>("weight_error"), 1e-3 * expected[name].get<double>("weight_change"));
  }
}

TEST_F(TrainChat, EachWayToWriteAConversationTrainsAlike) {
  succeed(chat("plain", chat_record({"Who left?", "Ben"})));
  succeed(chat("sharegpt", R"({"conversations": [{"from": "human", "value": "Who left?", "weight": null},)"
                           R"({"role": "gpt", "content": [{"type": "text", "text": "Ben"}], "tool_calls": []}]})") +
          Words{"data.messages=conversations"});
  succeed(chat("fields", R"({"q": "Who left?", "a": "Ben"})") +
          Words{"data.messages=null", "data.template='{q}'", "data.completion='{a}'"});
  EXPECT_TRUE(weights("sharegpt") == weights("plain"));
  EXPECT_TRUE(weights("fields") == weights("plain"));

  // The checkpoint knows its template, and hands it on even through a run on plain text.
  const Words further{"network=pretrained", "network.name=plain/checkpoints/last", "data.validation_fraction=0",
                      "max_steps=1"};
  succeed(smoke("again") + further + Words{"data=chat", "data.train=plain.jsonl"});
  succeed(smoke("text") + further + Words{"data=text", "data.train=plain.jsonl"});
  for (const std::string name : {"again", "text"}) {
    EXPECT_EQ(dir.read(name + "/checkpoints/last/chat_template.jinja"),
              dir.read("plain/checkpoints/last/chat_template.jinja"));
  }
}

TEST_F(TrainChat, ALongConversationKeepsItsMaskWhenItLosesItsStart) {
  const auto train = [&](const std::string& run, const std::string& start) {
    return succeed(chat(run, chat_record({start + "Who?", "Ada", "And?", "Ben"})) + Words{"data.context_length=24"});
  };
  EXPECT_PRED2(contains, train("short", ""), "1 of the 1 train records are longer than context_length");
  train("long", "A question that goes on and on. ");
  EXPECT_TRUE(weights("long") == weights("short"));
}

TEST_F(TrainChat, NamesTheRecordThatItCannotLearn) {
  const std::string good = chat_record({"Who left?", "Ben"});
  const auto refuses = [&](const std::string& messages, const std::string& why) {
    expect_failure(chat("bad", good + R"({"messages": [)" + messages + "]}"), 1, "bad.jsonl:2: " + why);
  };
  const std::string question = chat_message("user", "a");
  refuses(question, "the conversation has no message of the assistant");
  refuses(question + ", " + chat_message("tool", "b"), R"(message 2: the role "tool" is not supported)");
  refuses(question + R"(, {"role": "assistant", "content": "", "tool_calls": [1]})", "message 2: 'tool_calls' is not");
  refuses(chat_message("assistant", "b"), "message 1: in this chat template, the user begins");
  expect_failure(chat("bad", good) + Words{"data.chat_template=auto"}, 2,
                 "the tokenizer has no chat template of its own");
}

}  // namespace
}  // namespace ladon::test
