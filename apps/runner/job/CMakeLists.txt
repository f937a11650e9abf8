target_sources(ladon_runner PRIVATE job_folder.cpp run_job.cpp)
