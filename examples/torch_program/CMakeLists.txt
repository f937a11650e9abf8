cmake_minimum_required(VERSION 3.25)
project(regress LANGUAGES CXX)

find_package(ladon REQUIRED COMPONENTS torch)
add_executable(regress regress.cpp)
target_link_libraries(regress PRIVATE ladon::train)
