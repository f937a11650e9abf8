cmake_minimum_required(VERSION 3.25)
project(resnet LANGUAGES CXX)

find_package(ladon REQUIRED COMPONENTS torch)
ladon_add_plugin(resnet resnet.cpp CONFIGS conf)
target_link_libraries(resnet PRIVATE ladon::train)
