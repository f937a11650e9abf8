// Greedy decoding under the model and the policy of cfgs/namm.yaml. A request is the number of new tokens, then the
// prompt's tokens. The result is the largest size of the cache, then the new tokens.

#include <iterator>
#include <sstream>

#include <ladon/ladon.h>
#include <ladon/memory/memory_model.h>
#include <ladon/torch/device.h>

#include "rounds.h"

namespace {

std::string generate(const ladon::memory::MemoryModel& model, const std::string& request) {
  std::istringstream numbers(request);
  std::int64_t count = 0;
  numbers >> count;
  ladon::lm::Tokens unread(std::istream_iterator<ladon::lm::Token>{numbers}, {});

  ladon::memory::Sequence sequence(model, model.policy().initial_parameters());
  sequence.end_within(std::ssize(unread) + count);
  std::string written;
  for (; count > 0; --count) {
    unread = {sequence.read(unread).argmax().item<ladon::lm::Token>()};
    written += " " + std::to_string(unread[0]);
  }
  return std::to_string(std::lround(sequence.usage().peak)) + written;
}

}  // namespace

int main(int argc, char** argv) {
  return ladon::main(argc, argv, {.config_name = "namm"}, [](ladon::Job& job) {
    const auto model = job.instantiate<ladon::memory::MemoryModel>("memory_model");
    model->load(job.config().get<c10::Device>("device"), job.config().get<at::ScalarType>("model.dtype"));
    serve_rounds([&](const std::string& request) { return generate(*model, request); });
    return ladon::Metrics();
  });
}
