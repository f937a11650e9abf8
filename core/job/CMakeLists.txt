ladon_add_layer(job
  SOURCES
    debugger.cpp descriptor.cpp files.cpp group.cpp job_log.cpp launcher.cpp metrics_outlets.cpp metrics_table.cpp
    progress.cpp ranks.cpp ranks/ending.cpp ranks/meeting.cpp ranks/network.cpp ranks/rank_processes.cpp run_folder.cpp
    signals.cpp
  USES config
  LIBRARIES spdlog::spdlog)
