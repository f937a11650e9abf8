cmake_minimum_required(VERSION 3.25)
project(landmarks LANGUAGES CXX)

find_package(ladon REQUIRED COMPONENTS torch)
ladon_add_plugin(landmarks landmarks.cpp CONFIGS conf)
target_link_libraries(landmarks PRIVATE ladon::memory)
