target_sources(ladon_runner PRIVATE
  earlier_jobs.cpp preview.cpp pruning.cpp queue.cpp rerun.cpp run_sweep.cpp shared_settings.cpp
  shutdown.cpp sweep_plan.cpp sweep_progress.cpp worker.cpp)
