# Embeds the page's style and scripts, so that it needs no other file. A script may use those before it.
set(scripts
  dom format statistics filter groups model scales chart toolbar answer table group_table curves interaction
  parallel importance scatter job_table job_details live main)
list(TRANSFORM scripts REPLACE ".+" "page/\\0.js")
set(script "")
foreach(file ${scripts})
  file(READ ${file} content)
  string(APPEND script "R\"asset(${content})asset\",\n")
endforeach()
file(READ page/report.css style)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts} page/report.css)
configure_file(page/assets.h.in page_assets.h @ONLY)

target_sources(ladon_sweep PRIVATE
  condition.cpp filter.cpp log_excerpt.cpp log_tail.cpp merge.cpp page.cpp page_data.cpp report.cpp run_search.cpp
  stored_config.cpp yaml_cache.cpp)
target_include_directories(ladon_sweep PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
