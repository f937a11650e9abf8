ladon_add_layer(process
  SOURCES
    crash_note.cpp descendants.cpp descriptor.cpp files.cpp job_command.cpp keeper.cpp program.cpp signals.cpp
    standard_streams.cpp subprocess.cpp this_process.cpp worker_process.cpp
  USES config)
