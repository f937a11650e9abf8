#pragma once

// What the apps `namm` and `generate` both build from a job's config.

#include <memory>
#include <string_view>

#include <ladon/job.h>
#include <ladon/memory/evaluator.h>
#include <ladon/uses.h>

namespace ladon::memory {

/// Job::instantiate for a key that cannot be null.
template <class Interface>
std::shared_ptr<Interface> build_part(Job& job, std::string_view key, const Arguments& arguments = {}) {
  std::shared_ptr<Interface> object = job.instantiate<Interface>(key, arguments);
  if (!object) throw job.config()[key].error("expected a _target_, found null");
  return object;
}

void declare_evaluator(Uses& use);

/// Builds `memory_evaluator`, with its tokenizer and its model under `policy`. It warns if that is a saved policy which
/// was made with another schedule.
std::shared_ptr<Evaluator> build_evaluator(Job& job, const std::shared_ptr<Policy>& policy);

}  // namespace ladon::memory
