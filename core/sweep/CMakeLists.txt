ladon_add_layer(sweep
  SOURCES
    definition.cpp failure_report.cpp frozen_tree.cpp log_tail.cpp record.cpp scheduler.cpp swept_job.cpp
    curves/curve_follower.cpp curves/curve_reader.cpp curves/curves.cpp
    pruning/contest.cpp pruning/curve_record.cpp pruning/referee.cpp
    results/goal.cpp results/group_tables.cpp results/groups.cpp results/job_code.cpp results/job_notes.cpp
    results/optimum.cpp results/result_tables.cpp results/results.cpp results/statistics.cpp results/table.cpp
    sources/axis.cpp sources/grid.cpp sources/params.cpp sources/replicates.cpp sources/search.cpp sources/space.cpp
  USES compose job
  LIBRARIES nlohmann_json::nlohmann_json)

add_subdirectory(report)
