target_sources(ladon_runner PRIVATE job_environment.cpp job_folder.cpp operative_file.cpp run_job.cpp)
