set(scripts
  dom format statistics filter groups model scales chart toolbar answer table group_table curves interaction
  parallel importance scatter trade_off job_table job_details live main)
list(TRANSFORM scripts REPLACE ".+" "page/\\0.js")
ladon_embed_page(ladon_sweep page_assets.h ladon::page STYLES page/report.css SCRIPTS ${scripts})

target_sources(ladon_sweep PRIVATE
  condition.cpp filter.cpp log_excerpt.cpp merge.cpp page.cpp page_data.cpp report.cpp run_search.cpp
  stored_config.cpp yaml_cache.cpp)
