#include <utility>

#include <ladon/lm/text_stream.h>

namespace ladon::lm {

std::string TextStream::add(Token token) {
  unsent_.push_back(token);
  std::string text = unsent_text();
  if (text.empty() || text.ends_with("\uFFFD")) return "";
  context_ = std::exchange(unsent_, {});
  return text;
}

std::string TextStream::finish() {
  std::string text = unsent_text();
  context_.clear();
  unsent_.clear();
  return text;
}

std::string TextStream::unsent_text() const {
  Tokens both = context_;
  both.insert(both.end(), unsent_.begin(), unsent_.end());
  const std::string sent = tokenizer_->decode(context_);
  const std::string whole = tokenizer_->decode(both);
  // With byte fallback, one broken byte spoils the byte tokens before it, whose text is already out.
  return whole.starts_with(sent) ? whole.substr(sent.size()) : tokenizer_->decode(unsent_);
}

}  // namespace ladon::lm
