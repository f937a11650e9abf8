find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_path(PCRE2_INCLUDE_DIR pcre2.h REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

ladon_add_shipped_plugin(lm
  SOURCES
    plugin.cpp
    kernels/attention.cpp kernels/cpu_attention.cpp kernels/projection.cpp
    models/architecture.cpp models/cached_model.cpp models/config_json.cpp models/gpt2.cpp models/kv_cache.cpp
    models/llama.cpp models/llama_config.cpp models/model_files.cpp models/new_models.cpp models/trainable_model.cpp
    tokenizer/bpe.cpp tokenizer/regex.cpp tokenizer/tokenizer_json.cpp tokenizer/unicode.cpp
    ../hub/download.cpp ../hub/http.cpp ../hub/hub.cpp ../hub/hub_settings.cpp
  USES ladon_torch
  LIBRARIES CURL::libcurl nlohmann_json::nlohmann_json OpenSSL::Crypto ${PCRE2_LIBRARY} ${UTF8PROC_LIBRARY})
target_include_directories(ladon_lm SYSTEM PRIVATE ${PCRE2_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})
