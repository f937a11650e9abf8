ladon_add_layer(job
  SOURCES
    debugger.cpp descriptor.cpp files.cpp group.cpp job_log.cpp metrics_files.cpp metrics_outlets.cpp progress.cpp
    ranks.cpp run_folder.cpp signals.cpp
    ranks/ending.cpp ranks/meeting.cpp ranks/network.cpp ranks/outside_launcher.cpp ranks/rank_processes.cpp
  USES config
  LIBRARIES spdlog::spdlog)
