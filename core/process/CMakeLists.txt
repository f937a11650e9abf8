ladon_add_layer(process
  SOURCES
    descendants.cpp descriptor.cpp files.cpp job_command.cpp program.cpp signals.cpp subprocess.cpp this_process.cpp
  USES config)
