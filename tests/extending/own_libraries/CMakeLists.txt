# A user's project that brings spdlog, fmt and yaml-cpp. linking_test.cpp builds it with ladon's versions and with others.
cmake_minimum_required(VERSION 3.25)
project(own_libraries LANGUAGES CXX)

foreach(package fmt spdlog yaml-cpp ladon)
  find_package(${package} REQUIRED)
endforeach()
set(yaml $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

add_executable(linked program.cpp)
target_link_libraries(linked PRIVATE ladon::ladon spdlog::spdlog fmt::fmt ${yaml})

# This one holds a whole spdlog, and offers its symbols to every library.
add_executable(header_only program.cpp)
target_link_libraries(header_only PRIVATE ladon::ladon spdlog::spdlog_header_only fmt::fmt ${yaml})
set_target_properties(header_only PROPERTIES ENABLE_EXPORTS ON)

ladon_add_plugin(speaker plugin.cpp)
target_link_libraries(speaker PRIVATE spdlog::spdlog)
