# The script needs only the standard library of Python 3.9 or later. The test is skipped on a machine without that.
add_test(NAME Manual.Settings
  COMMAND sh -c [[python3 -c 'import sys; sys.exit(sys.version_info < (3, 9))' || exit 77; exec python3 -B "$0" "$1"]]
    ${CMAKE_CURRENT_SOURCE_DIR}/settings_test.py $<TARGET_FILE:ladon_program>)
set_tests_properties(Manual.Settings PROPERTIES SKIP_RETURN_CODE 77)
