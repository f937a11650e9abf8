target_sources(ladon_runner PRIVATE
  child.cpp command.cpp descendants.cpp preview.cpp queue.cpp run_sweep.cpp search.cpp show_report.cpp
  sweep_plan.cpp worker.cpp)
