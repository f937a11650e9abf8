# ladon_add_python_test(NAME FILE [ARGUMENT...])
#
# Runs a file of unittest cases on this build's Python package, with the Python of `scripts/test --reference`. The test
# is skipped without that, and under a sanitizer, whose runtime Python lacks.
function(ladon_add_python_test name file)
  add_test(NAME ${name} COMMAND sh -c [[test -x "$0" || exit 77; exec "$0" -B "$@"]]
    ${PROJECT_SOURCE_DIR}/.deps/reference/bin/python ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;OMP_NUM_THREADS=1" SKIP_RETURN_CODE 77)
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endif()
endfunction()

ladon_add_python_test(Python.Compose compose_test.py)
ladon_add_python_test(Python.Job job_test.py)
ladon_add_python_test(Python.Script script_test.py)
ladon_add_python_test(Python.ScriptSweep script_sweep_test.py)
ladon_add_python_test(Python.ScriptRanks script_ranks_test.py)
ladon_add_python_test(Python.ScriptUnderNextHydra next_hydra_test.py)
ladon_add_python_test(Python.Lightning lightning_test.py)
ladon_add_python_test(Python.Release_0_2 ../compatibility/release_0.2/python_test.py)
