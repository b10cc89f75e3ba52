find_package(CLI11 2 REQUIRED)

# Commands register themselves, so they are linked as objects: a static library would drop them.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(egret_cli OBJECT ${sources})
target_include_directories(egret_cli PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
target_link_libraries(egret_cli PUBLIC egret::sweep egret::check egret::explain egret::train
                      PRIVATE "$<BUILD_INTERFACE:CLI11::CLI11>")
set_target_properties(egret_cli PROPERTIES EXPORT_NAME cli)
# CLI11 is slow to optimize. With less than this, hot code would link to unoptimized copies of inline functions.
target_compile_options(egret_cli PRIVATE $<$<CONFIG:Release>:-O1>)

add_executable(egret main.cpp)
target_link_libraries(egret PRIVATE egret_cli)
target_compile_definitions(egret PRIVATE $<$<BOOL:${EGRET_SANITIZE}>:EGRET_SANITIZE>)
set_target_properties(egret PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
