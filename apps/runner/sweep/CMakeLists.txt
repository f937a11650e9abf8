target_sources(ladon_runner PRIVATE
  preview.cpp queue.cpp run_sweep.cpp search.cpp show_report.cpp sweep_plan.cpp worker.cpp)
