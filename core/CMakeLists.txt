add_subdirectory(config)
add_subdirectory(compose)
add_subdirectory(sweep)
add_subdirectory(job)
