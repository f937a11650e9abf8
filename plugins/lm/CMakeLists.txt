find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_path(PCRE2_INCLUDE_DIR pcre2.h REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

ladon_add_shipped_plugin(lm
  SOURCES
    architecture.cpp attention.cpp bpe.cpp cached_model.cpp config_json.cpp cpu_attention.cpp download.cpp gpt2.cpp
    http.cpp hub.cpp hub_settings.cpp kv_cache.cpp llama.cpp llama_config.cpp model_files.cpp new_models.cpp plugin.cpp projection.cpp
    regex.cpp tokenizer_json.cpp trainable_model.cpp unicode.cpp
  USES ladon_torch
  LIBRARIES CURL::libcurl nlohmann_json::nlohmann_json OpenSSL::Crypto ${PCRE2_LIBRARY} ${UTF8PROC_LIBRARY})
target_include_directories(ladon_lm SYSTEM PRIVATE ${PCRE2_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR})
