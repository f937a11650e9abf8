ladon_add_layer(sweep
  SOURCES
    curve_reader.cpp curves.cpp definition.cpp failure_report.cpp frozen_tree.cpp goal.cpp grid.cpp params.cpp record.cpp
    results.cpp scheduler.cpp search.cpp space.cpp
  USES compose job
  LIBRARIES nlohmann_json::nlohmann_json)
target_sources(ladon_sweep PRIVATE
  axis.cpp group_tables.cpp groups.cpp optimum.cpp replicates.cpp result_tables.cpp statistics.cpp table.cpp)
target_sources(ladon_sweep PRIVATE job_code.cpp job_notes.cpp)

add_subdirectory(report)
target_sources(ladon_sweep PRIVATE contest.cpp curve_follower.cpp curve_record.cpp referee.cpp)
