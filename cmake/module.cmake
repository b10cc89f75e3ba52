set(EGRET_HOT_OPTIONS -O3)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND EGRET_HOT_OPTIONS --param=inline-unit-growth=200 --param=max-inline-insns-auto=150) # A unity build reaches the usual limit.
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(APPEND EGRET_HOT_OPTIONS -mstringop-strategy=libcall) # `rep stos` is slow to clear a small object.
  endif()
endif()

# egret_module(NAME [HOT] [DEPENDS target...]) makes the library egret::NAME from the sources below the current folder.
#
# Its include path holds a link to this folder alone, so including a header of a module that is not among DEPENDS
# fails the build. HOT marks a module that every job passes through, which is worth a slower compilation.
function(egret_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module HOT "" DEPENDS)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(egret_${name} STATIC ${sources})
  add_library(egret::${name} ALIAS egret_${name})
  set_target_properties(egret_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY EGRET_MODULES egret_${name})

  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  cmake_path(GET folder PARENT_PATH layer)
  set(include_root "${PROJECT_BINARY_DIR}/include/${name}")
  file(MAKE_DIRECTORY "${include_root}/${layer}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_root}/${folder}" SYMBOLIC)
  target_include_directories(egret_${name} PUBLIC "$<BUILD_INTERFACE:${include_root}>" $<INSTALL_INTERFACE:include/egret>)
  if(module_HOT)
    target_compile_options(egret_${name} PRIVATE "$<$<CONFIG:Release>:${EGRET_HOT_OPTIONS}>")
  endif()
  target_compile_features(egret_${name} PUBLIC cxx_std_20)
  target_link_libraries(egret_${name} PUBLIC ${module_DEPENDS})
endfunction()
