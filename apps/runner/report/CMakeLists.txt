target_sources(ladon_runner PRIVATE live_page.cpp read_runs.cpp show_diff.cpp show_report.cpp)
