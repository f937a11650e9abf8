# No plugin, but a library that several of them share. Each links it privately, so it is neither installed nor exported.
add_library(ladon_hub STATIC download.cpp http.cpp model_files.cpp repository.cpp settings.cpp)
target_include_directories(ladon_hub PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(ladon_hub PUBLIC ladon::ladon PRIVATE ladon_digest fmt::fmt CURL::libcurl)
ladon_use_precompiled(ladon_hub core)
