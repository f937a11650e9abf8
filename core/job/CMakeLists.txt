ladon_add_layer(job
  SOURCES
    debugger.cpp job_log.cpp job_runtime.cpp metrics_files.cpp metrics_outlets.cpp progress.cpp run_folder.cpp
  USES ranks
  LIBRARIES spdlog::spdlog)
