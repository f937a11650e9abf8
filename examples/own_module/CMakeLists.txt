cmake_minimum_required(VERSION 3.25)
project(spirals LANGUAGES CXX)

find_package(ladon REQUIRED COMPONENTS torch)
ladon_add_plugin(spirals spirals.cpp CONFIGS conf)
target_link_libraries(spirals PRIVATE ladon::train)
