cmake_minimum_required(VERSION 3.25)
project(egret VERSION 0.2.0 DESCRIPTION "Cluster scheduling simulator on SimGrid" LANGUAGES C CXX)

option(EGRET_ANALYZER "Build the source analyzer, which needs Clang's libraries" ON)
option(EGRET_PYTHON "Include the Python package: reports, plots and statistics" ON)
option(EGRET_TESTS "Build the unit tests" OFF)
option(EGRET_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(EGRET_FUZZ "Build the libFuzzer targets, which needs Clang" OFF)
option(EGRET_JOINED "Compile all modules as two units: quicker for a check, but it cannot be installed" OFF)
option(EGRET_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON) # For the Python module.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# Fused multiply-add would make results depend on the processor.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off -fno-math-errno -fno-semantic-interposition)
add_compile_options(-Wno-overlength-strings) # The presets are compiled in.
add_compile_options(-Wno-deprecated-declarations) # What Debian 13 would have instead, Debian 12 lacks.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  add_compile_options(-Wno-dangling-reference) # It takes views, such as JsonField, for owners.
endif()
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_compile_options(-mpopcnt) # Sets of nodes are counted all the time, and every processor since 2008 has it.
endif()
if(EGRET_WERROR)
  add_compile_options(-Werror)
endif()
if(EGRET_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(EGRET_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -D_GLIBCXX_ASSERTIONS -gline-tables-only)
endif()

include(cmake/dependencies.cmake)
include(cmake/module.cmake)
include(cmake/data.cmake)

foreach(folder models/core models/planner models/site models/replay models/power models/presets models/fuzzy models/neurofuzzy
               models/program models/gradient models/policies models/agent
               sim/system sim/text sim/workload sim/slurm sim/platform sim/output sim/world sim/external sim/simgrid
               sim/run sim/study/sweep sim/study/check sim/study/explain sim/study/train sim/cli)
  add_subdirectory(${folder})
endforeach()
if(EGRET_PYTHON AND NOT EGRET_SANITIZE)
  add_subdirectory(sim/python)
endif()
if(EGRET_ANALYZER)
  add_subdirectory(sim/analyzer)
endif()
if(EGRET_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(EGRET_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(NOT EGRET_JOINED)
  include(cmake/install.cmake)
endif()
