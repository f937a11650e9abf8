#pragma once

#include <string>

#include <ladon/codec.h>
#include <ladon/memory/memory_model.h>

namespace ladon::memory {

inline void describe(Choices<PromptPart>& choice) {
  choice("context", PromptPart::context);
  choice("question", PromptPart::question);
}

/// Such as "every 32 tokens" or "once, before the question".
inline std::string in_words(const UpdateSchedule& schedule) {
  if (schedule.is_every_pass()) return "after every pass";
  std::string interval = schedule.every ? "every " + std::to_string(*schedule.every) + " tokens" : "";
  if (!schedule.after) return interval;
  return (schedule.every ? interval + " and " : "once, ") +
         (schedule.after == PromptPart::context ? "before the question" : "after the question");
}

}  // namespace ladon::memory
