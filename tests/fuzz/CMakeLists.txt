# Without libFuzzer the targets are only compiled, which keeps them in step with the code.
foreach(name defaults eval formats interpolation override)
  if(LADON_FUZZ)
    add_executable(${name}_fuzzer ${name}_fuzzer.cpp entry.cpp)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
    target_link_libraries(${name}_fuzzer PRIVATE ladon_sweep_closure)
  else()
    list(APPEND sources ${name}_fuzzer.cpp)
  endif()
endforeach()

if(NOT LADON_FUZZ)
  add_library(fuzz_targets OBJECT ${sources} entry.cpp)
  target_link_libraries(fuzz_targets PRIVATE ladon_sweep)
  set_target_properties(fuzz_targets PROPERTIES UNITY_BUILD OFF)  # Each defines the same function.
endif()
