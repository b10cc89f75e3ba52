set(EGRET_HOT_OPTIONS -O3)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  list(APPEND EGRET_HOT_OPTIONS --param=inline-unit-growth=200 --param=max-inline-insns-auto=150) # A unity build reaches the usual limit.
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(APPEND EGRET_HOT_OPTIONS -mstringop-strategy=libcall) # `rep stos` is slow to clear a small object.
    list(APPEND EGRET_HOT_OPTIONS -mprfchw) # Processors that lack a prefetch for writing pass over it.
  endif()
endif()

# The modules spend most of their compilation on the same templates, so as two units they take a third of the time.
if(EGRET_JOINED)
  add_library(egret_joined STATIC)
  set_target_properties(egret_joined PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_include_directories(egret_joined PUBLIC "${PROJECT_SOURCE_DIR}")
endif()

# egret_module(NAME [HOT] [DEPENDS target...] [DEFINES definition...]) makes the library egret::NAME from the sources
# below the current folder.
#
# Its include path holds a link to this folder alone, so including a header of a module that is not among DEPENDS
# fails the build. HOT marks a module that every job passes through, which is worth a slower compilation.
function(egret_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module HOT "" "DEPENDS;DEFINES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  if(EGRET_JOINED)
    add_library(egret::${name} ALIAS egret_joined)
    target_sources(egret_joined PRIVATE ${sources})
    string(REGEX MATCH "^[a-z]+" unit "${folder}")
    set_source_files_properties(${sources} TARGET_DIRECTORY egret_joined PROPERTIES UNITY_GROUP ${unit})
    target_include_directories(egret_joined PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
    target_compile_definitions(egret_joined PRIVATE ${module_DEFINES})
    list(FILTER module_DEPENDS EXCLUDE REGEX "^egret::")
    target_link_libraries(egret_joined PUBLIC ${module_DEPENDS})
    return()
  endif()

  add_library(egret_${name} STATIC ${sources})
  add_library(egret::${name} ALIAS egret_${name})
  set_target_properties(egret_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY EGRET_MODULES egret_${name})

  cmake_path(GET folder PARENT_PATH layer)
  set(include_root "${PROJECT_BINARY_DIR}/include/${name}")
  file(MAKE_DIRECTORY "${include_root}/${layer}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_root}/${folder}" SYMBOLIC)
  target_include_directories(egret_${name} PUBLIC "$<BUILD_INTERFACE:${include_root}>" $<INSTALL_INTERFACE:include/egret>)
  target_include_directories(egret_${name} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}") # For the files that CMake writes.
  target_compile_definitions(egret_${name} PRIVATE ${module_DEFINES})
  if(module_HOT)
    target_compile_options(egret_${name} PRIVATE "$<$<CONFIG:Release>:${EGRET_HOT_OPTIONS}>")
  endif()
  target_compile_features(egret_${name} PUBLIC cxx_std_20)
  target_link_libraries(egret_${name} PUBLIC ${module_DEPENDS})
endfunction()
