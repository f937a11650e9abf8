# ladon's side of the rows of compare.py that the `ladon` program cannot time by itself.
add_custom_target(bench DEPENDS ladon_programs ladon_python)

function(ladon_add_benchmark name)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE ${ARGN})
  add_dependencies(bench bench_${name})
endfunction()

ladon_add_benchmark(instantiate ladon::ladon)
ladon_add_benchmark(replay ladon::ladon)
if(LADON_WITH_TORCH)
  ladon_add_benchmark(generate ladon::memory)
  ladon_add_plugin(bench_stripes stripes/stripes.cpp CONFIGS stripes/conf)
  target_link_libraries(bench_stripes PRIVATE ladon::train)
  set_target_properties(bench_stripes PROPERTIES
    EXCLUDE_FROM_ALL ON LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/plugins)
  add_dependencies(bench bench_stripes)
endif()
