cmake_minimum_required(VERSION 3.25)
project(schedules LANGUAGES CXX)

find_package(ladon REQUIRED)
ladon_add_plugin(schedules schedules.cpp)
