# find_package(egret) gives one target per module, such as egret::policies and egret::world, and three that group them:
#   egret::models     the decisions, with no SimGrid
#   egret::simulator  the whole simulator as a library
#   egret::cli        the egret program less its main(); link it to an executable directly
include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/egret-targets.cmake")

if(NOT TARGET egret::models)
  add_library(egret::models INTERFACE IMPORTED)
  target_link_libraries(egret::models INTERFACE egret::policies egret::power egret::replay)
  add_library(egret::simulator INTERFACE IMPORTED)
  target_link_libraries(egret::simulator INTERFACE egret::sweep egret::check egret::explain egret::train)

  # A program outside the prefix cannot find the bundled files by its own place, so it is told.
  get_filename_component(egret_DATA_DIR "${CMAKE_CURRENT_LIST_DIR}/../../../share/egret" ABSOLUTE)
  target_compile_definitions(egret::cli INTERFACE "EGRET_DATA_DIR=\"${egret_DATA_DIR}\"")
endif()
