# Clang's own CMake package insists on every LLVM tool being installed, so its two libraries are found directly.
set(EGRET_LLVM_ROOT /usr/lib/llvm-19 CACHE PATH "The installation of Clang 19 that the analyzer is built on")
find_path(EGRET_CLANG_INCLUDE clang/Tooling/Tooling.h PATHS "${EGRET_LLVM_ROOT}/include" NO_DEFAULT_PATH)
find_path(EGRET_LLVM_INCLUDE llvm/Config/llvm-config.h PATHS "${EGRET_LLVM_ROOT}/include" NO_DEFAULT_PATH)
find_library(EGRET_CLANG_LIBRARY clang-cpp PATHS "${EGRET_LLVM_ROOT}/lib" NO_DEFAULT_PATH)
find_library(EGRET_LLVM_LIBRARY LLVM PATHS "${EGRET_LLVM_ROOT}/lib" NO_DEFAULT_PATH)
pkg_check_modules(Isl QUIET IMPORTED_TARGET isl)
if(NOT (EGRET_CLANG_INCLUDE AND EGRET_LLVM_INCLUDE AND EGRET_CLANG_LIBRARY AND EGRET_LLVM_LIBRARY AND Isl_FOUND))
  message(NOTICE "Leaving out `egret analyze`: it needs libclang-19-dev, libclang-cpp19-dev, llvm-19-dev, libisl-dev and libgmp-dev")
  return()
endif()

# Clang's headers are slow to compile, so the files that include them always form one unit, which is not optimized.
file(GLOB front_sources CONFIGURE_DEPENDS clang/*.cpp)
file(GLOB gcc_headers /usr/lib/gcc/*/*/include/omp.h)
list(POP_BACK gcc_headers gcc_omp_header)
cmake_path(GET gcc_omp_header PARENT_PATH gcc_include)
add_library(egret_analyzer_front OBJECT ${front_sources})
set_target_properties(egret_analyzer_front PROPERTIES UNITY_BUILD ON)
target_include_directories(egret_analyzer_front PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(egret_analyzer_front SYSTEM PRIVATE "${EGRET_CLANG_INCLUDE}")
target_compile_definitions(egret_analyzer_front PRIVATE EGRET_CLANG_RESOURCES="${EGRET_LLVM_ROOT}/lib/clang/19"
                                                        EGRET_GCC_INCLUDE="${gcc_include}")
# LLVM's containers change with the address sanitizer, and the installed library was built without it.
target_compile_options(egret_analyzer_front PRIVATE -O0 -fno-sanitize=all)
target_link_libraries(egret_analyzer_front PRIVATE egret::core)

file(GLOB sources CONFIGURE_DEPENDS main.cpp ir/*.cpp symbolic/*.cpp trace/*.cpp verdict/*.cpp description/*.cpp)
add_executable(egret-analyze ${sources})
target_include_directories(egret-analyze PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(egret-analyze SYSTEM PRIVATE "${EGRET_LLVM_INCLUDE}")
target_compile_options(egret-analyze PRIVATE -O1)
target_link_libraries(egret-analyze PRIVATE egret_analyzer_front egret::program PkgConfig::Isl "${EGRET_CLANG_LIBRARY}"
                                            "${EGRET_LLVM_LIBRARY}")
set_target_properties(egret-analyze PROPERTIES UNITY_BUILD ON RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
