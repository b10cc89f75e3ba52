find_package(GTest REQUIRED)

add_custom_target(unit_tests)

# One test program per module: tests/models/core/ tests egret::core, and so on.
file(GLOB folders LIST_DIRECTORIES true CONFIGURE_DEPENDS models/* sim/*)
foreach(folder IN LISTS folders)
  cmake_path(GET folder FILENAME module)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*_test.cpp")
  if(sources AND TARGET egret::${module})
    add_executable(${module}_test EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(${module}_test PRIVATE egret::${module} GTest::gtest_main)
    target_include_directories(${module}_test PRIVATE "${PROJECT_SOURCE_DIR}")
    target_compile_definitions(${module}_test PRIVATE EGRET_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    target_compile_options(${module}_test PRIVATE -O0)
    add_dependencies(unit_tests ${module}_test)
    add_test(NAME ${module} COMMAND ${module}_test)
  endif()
endforeach()

target_link_libraries(policies_test PRIVATE egret::replay)
target_link_libraries(power_test PRIVATE egret::policies)
target_link_libraries(replay_test PRIVATE egret::policies)
target_link_libraries(platform_test PRIVATE egret::simgrid) # Its routes are compared with SimGrid's.

# Built by their own scripts and tests. They are listed here so that clang-tidy knows how to compile them.
file(GLOB elsewhere CONFIGURE_DEPENDS fuzz/*.cpp "${PROJECT_SOURCE_DIR}/examples/*/*.cpp")
add_library(lint_only OBJECT EXCLUDE_FROM_ALL ${elsewhere})
set_target_properties(lint_only PROPERTIES UNITY_BUILD OFF)
target_link_libraries(lint_only PRIVATE egret_cli)
target_compile_definitions(lint_only PRIVATE EGRET_DATA_DIR="")
