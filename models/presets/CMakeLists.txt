egret_module(presets DEPENDS egret::core)

# The JSON files are compiled in, so a program that links the models needs no data folder.
file(GLOB presets CONFIGURE_DEPENDS *.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${presets})
set(table "")
foreach(preset IN LISTS presets)
  cmake_path(GET preset FILENAME name)
  file(READ "${preset}" text)
  string(APPEND table "{\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT preset_table.inc CONTENT "@table@" @ONLY)
