ladon_add_plugin(own_parts own_parts.cpp)
target_link_libraries(own_parts PRIVATE ladon::libtorch)
set_target_properties(own_parts PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/own_parts)

# ladon_add_module_plugin(NAME FOLDER): FOLDER/NAME.cpp with FOLDER/conf, beside own_parts.
function(ladon_add_module_plugin name folder)
  ladon_add_plugin(${name} ${folder}/${name}.cpp CONFIGS ${folder}/conf)
  target_link_libraries(${name} PRIVATE ladon::train)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/own_parts)
  add_dependencies(train_test ${name})
endfunction()

ladon_add_test(train_test
  SOURCES
    app_test.cpp chat_test.cpp data_test.cpp loading_test.cpp module_test.cpp parallel_test.cpp resume_test.cpp
    stray_keys_test.cpp support.cpp
  LIBRARIES ladon::ladon)
add_dependencies(train_test own_parts)
ladon_add_module_plugin(own_modules .)
ladon_add_module_plugin(own_data own_data)
ladon_add_module_plugin(spirals ${PROJECT_SOURCE_DIR}/examples/own_module)
ladon_add_module_plugin(gan ${PROJECT_SOURCE_DIR}/examples/gan)
set(sample ${PROJECT_SOURCE_DIR}/../shared/samples/own_module)
if(EXISTS ${sample})
  ladon_add_module_plugin(lab ${sample})
  set_target_properties(lab PROPERTIES COMPILE_WARNING_AS_ERROR OFF EXPORT_COMPILE_COMMANDS OFF)
endif()

ladon_add_module_plugin(twin twin)
ladon_add_test(optimizers_test SOURCES optimizers_test.cpp support.cpp LIBRARIES ladon::ladon)
add_dependencies(optimizers_test twin)

ladon_add_module_plugin(tuning_parts tuning)
ladon_add_module_plugin(resnet ${PROJECT_SOURCE_DIR}/examples/resnet)
ladon_add_test(tuning_test SOURCES tuning_test.cpp support.cpp LIBRARIES ladon_torch)
add_dependencies(tuning_test tuning_parts resnet)

ladon_add_test(table_test SOURCES table_test.cpp LIBRARIES ladon_table ladon_config_closure)
ladon_add_test(loop_test SOURCES loop_test.cpp metric_test.cpp own_loop_test.cpp LIBRARIES ladon_train)
