target_sources(ladon_runner PRIVATE
  check.cpp devices.cpp folder_name.cpp handoff.cpp identity.cpp job_environment.cpp job_folder.cpp job_plan.cpp
  job_settings.cpp operative_file.cpp questions.cpp run_job.cpp run_rank.cpp secrets.cpp start_log.cpp)
set_source_files_properties(start_log.cpp TARGET_DIRECTORY ladon_runner PROPERTIES COMPILE_DEFINITIONS
  "LADON_VERSION=\"${PROJECT_VERSION}\";LADON_COMPILER=\"${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\"")
