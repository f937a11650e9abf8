target_sources(ladon_runner PRIVATE app.cpp command.cpp command_rows.cpp program_job.cpp script.cpp)
