ladon_add_layer(job
  SOURCES descriptor.cpp files.cpp group.cpp job_log.cpp metrics_table.cpp progress.cpp ranks.cpp run_folder.cpp
  USES config
  LIBRARIES spdlog::spdlog)
