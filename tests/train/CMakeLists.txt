ladon_add_plugin(own_parts own_parts.cpp)
target_link_libraries(own_parts PRIVATE ladon::libtorch)
set_target_properties(own_parts PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/own_parts)

ladon_add_test(train_test
  SOURCES app_test.cpp data_test.cpp parallel_test.cpp resume_test.cpp support.cpp
  LIBRARIES ladon::ladon)
add_dependencies(train_test own_parts)

ladon_add_test(loop_test SOURCES loop_test.cpp LIBRARIES ladon_train)
ladon_add_test(table_test SOURCES table_test.cpp LIBRARIES ladon_table ladon_config_closure)
