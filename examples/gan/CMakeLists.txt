cmake_minimum_required(VERSION 3.25)
project(gan LANGUAGES CXX)

find_package(ladon REQUIRED COMPONENTS torch)
ladon_add_plugin(gan gan.cpp CONFIGS conf)
target_link_libraries(gan PRIVATE ladon::train)
