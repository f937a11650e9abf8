ladon_add_shipped_plugin(lm
  SOURCES
    plugin.cpp
    kernels/attention.cpp kernels/cpu_attention.cpp kernels/cpu_rows.cpp kernels/huge_pages.cpp kernels/projection.cpp
    kernels/training_ops.cpp
    models/architecture.cpp models/cached_model.cpp models/config_json.cpp models/kv_cache.cpp
    models/new_models.cpp models/rope.cpp models/sliding_windows.cpp models/trainable_model.cpp models/tunable_model.cpp
    models/architectures/gpt2.cpp models/architectures/llama.cpp models/architectures/mistral.cpp
    models/architectures/qwen2.cpp models/architectures/qwen3.cpp models/architectures/table.cpp
    tokenizer/bpe.cpp tokenizer/bpe_stream.cpp tokenizer/bpe_tokenizer.cpp tokenizer/decoders.cpp tokenizer/regex.cpp
    tokenizer/text_stream.cpp tokenizer/tokenizer_json.cpp tokenizer/unicode.cpp
    chat/chat_template.cpp chat/jinja_file.cpp chat/known_templates.cpp chat/template_chat.cpp
  USES ladon_torch
  LIBRARIES ladon_digest ladon_hub nlohmann_json::nlohmann_json ladon_pcre2 ladon_utf8proc)
