// The app `generate`, which streams the text that a model writes under a policy.

#include <iostream>

#include <fmt/format.h>

#include <ladon/files.h>
#include <ladon/job.h>
#include <ladon/lm/text_stream.h>
#include <ladon/log.h>
#include <ladon/torch/device.h>
#include <ladon/uses.h>

#include "core/text/text.h"
#include "plugins/memory/job_parts.h"
#include "plugins/memory/policy/policy_file.h"
#include "plugins/memory/targets.h"
#include "plugins/memory/training/policy_runner.h"
#include "plugins/memory/viewing/cache_page.h"

namespace ladon::memory {
namespace {

struct Request {
  std::optional<std::string> prompt;
  std::optional<std::filesystem::path> prompt_file;
  std::optional<std::string> example;
  std::optional<std::string> question;
  std::int64_t max_new_tokens = 64;
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;
};

void describe(Fields& field, Request& request) {
  field("prompt", request.prompt).help("The text to continue; with a chat template, the user's message");
  field("prompt_file", request.prompt_file).help("In place of prompt, a file in UTF-8");
  field("example", request.example).help("The prompt if neither is given");
  field("question", request.question).help("Follows the prompt after a blank line; compress_after=context hides it");
  field("max_new_tokens", request.max_new_tokens).help("The most tokens that the model writes").min(1);
  field("device", request.device).help("Where the language model and the policy run");
  field("dtype", request.dtype).help("What the language model computes in");
  field.check([&request] {
    if (request.prompt && request.prompt_file) throw ArgumentError("prompt_file", "give this or prompt, not both");
    if (!request.prompt && !request.prompt_file && !request.example) {
      throw ArgumentError("prompt", "expected this or prompt_file");
    }
  });
}

// An editor ends a file with a line break, which would be a token of the prompt, so one is dropped.
std::string read_prompt_file(const std::filesystem::path& file) {
  if (std::filesystem::is_regular_file(file)) declare_data(file);
  const std::string bytes = read_file(file);
  if (const std::size_t fault = text::find_invalid_utf8(bytes); fault != std::string::npos) {
    throw Error(fmt::format("{} is not UTF-8, at byte {}", file.string(), fault + 1));
  }
  std::string_view prompt = text::without_byte_order_mark(bytes);
  if (prompt.ends_with('\n')) prompt.remove_suffix(prompt.ends_with("\r\n") ? 2 : 1);
  return std::string(prompt);
}

std::string read_prompt(const Request& request, const Config& node) {
  const Config source = node[request.prompt_file ? "prompt_file" : request.prompt ? "prompt" : "example"];
  std::string prompt;
  try {
    prompt = request.prompt_file ? read_prompt_file(*request.prompt_file) : source.as<std::string>();
  } catch (const Error& error) {
    throw source.error(error.diagnostic().message);
  }
  if (prompt.empty()) throw source.error("the prompt is empty");
  return prompt;
}

// Prints each character as soon as its last token is written, and keeps the text.
class Printer {
 public:
  explicit Printer(const lm::Tokenizer& tokenizer) : stream_(tokenizer) {}

  void add(lm::Token token) { print(stream_.add(token)); }

  std::string finish() {
    print(stream_.finish());
    if (!text_.ends_with('\n')) std::cout << '\n' << std::flush;
    return text_;
  }

 private:
  void print(const std::string& piece) {
    std::cout << piece << std::flush;
    text_ += piece;
  }

  lm::TextStream stream_;
  std::string text_;
};

class Generate final : public App {
 public:
  static void declare(Uses& use) {
    use.reads<Request>("request");
    use.builds<Policy>("memory_policy");
    declare_evaluator(use);
  }

  Metrics run(Job& job) override {
    if (job.group().size() > 1) throw ConfigError("generate writes one text, which takes one rank");
    const auto request = job.get<Request>("request");
    const Record record{.input = request.question.value_or(""),
                        .context = read_prompt(request, job.config()["request"])};
    const Task task{.name = "generate",
                    .prompt_template = request.question ? "{context}\n\n{input}" : "{context}",
                    .max_new_tokens = request.max_new_tokens,
                    .first_line = false};

    const auto policy = build_part<Policy>(job, "memory_policy");
    const auto evaluator = std::dynamic_pointer_cast<PromptEvaluator>(build_evaluator(job, policy));
    if (!evaluator) throw job.config()["memory_evaluator"].error("generate needs one of ladon's own evaluators");
    const at::Tensor parameters = policy->initial_parameters();
    // A config that holds evolved parameters itself says so with eval_only, as policy=evolved does.
    const bool is_evolved =
        dynamic_cast<const SavedPolicy*>(policy.get()) != nullptr || job.config().get<bool>("eval_only", false);
    if (parameters.numel() > 0 && !is_evolved) {
      log::warn("This policy has not been evolved; experiment=saved memory_policy.file=FILE takes one that has");
    }
    evaluator->load(request.device, request.dtype);

    Printer printer(evaluator->tokenizer());
    const CacheTrace trace = evaluator->trace(task, record, parameters, [&](lm::Token token) { printer.add(token); });
    write_file(job.output_dir() / "answer.txt", printer.finish());
    write_cache_page(job.output_dir(), "What the cache kept", *evaluator, trace);

    Metrics metrics = cache_metrics({Outcomes{{Outcome{.cache = trace.usage}}}});
    metrics["new_tokens"] = static_cast<double>(trace.answer.size());
    log::info(fmt::format("Wrote {} tokens, with {}. See what was kept in {}", trace.answer.size(),
                          describe_cache(metrics), (job.output_dir() / "cache.html").string()));
    return metrics;
  }
};

}  // namespace

void add_generate(Registry& registry) {
  registry.add<App, Generate>("generate").help("Streams the text that a language model writes under a memory policy");
}

}  // namespace ladon::memory
