cmake_minimum_required(VERSION 3.25)
project(serve LANGUAGES CXX)

find_package(ladon REQUIRED)
add_executable(serve serve.cpp)
target_link_libraries(serve PRIVATE ladon::config)
install(TARGETS serve)
