ladon_add_layer(job
  SOURCES
    command_script.cpp debugger.cpp earlier_files.cpp job_runtime.cpp job_status.cpp metric_text.cpp metrics_files.cpp
    metrics_sinks.cpp program_result.cpp progress.cpp run_folder.cpp
    identity/checkout.cpp identity/code_record.cpp identity/data_digest.cpp identity/input_recorder.cpp
    identity/job_inputs.cpp
  USES ranks
  LIBRARIES ladon_job_log)

# The only files that use spdlog. They are a library apart, since they may be compiled with another fmt than the rest.
add_library(ladon_job_log STATIC default_logger.cpp job_log.cpp)
target_include_directories(ladon_job_log PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_link_libraries(ladon_job_log PRIVATE ladon_spdlog ${CMAKE_DL_LIBS})
