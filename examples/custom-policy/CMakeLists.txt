cmake_minimum_required(VERSION 3.25)
project(narrowest LANGUAGES CXX)

find_package(egret REQUIRED)
add_executable(egret-narrowest narrowest.cpp)
target_link_libraries(egret-narrowest PRIVATE egret::cli)
