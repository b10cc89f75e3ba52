# Programs written to the headers of release 0.1.0. If one stops building, mend Egret and not the program.
cmake_minimum_required(VERSION 3.25)
project(clients LANGUAGES CXX)

find_package(egret 0.1 REQUIRED)
find_package(GTest REQUIRED)

add_executable(own_policies own_policies.cpp)
target_link_libraries(own_policies PRIVATE egret::cli)

add_executable(models_client models_client.cpp)
target_link_libraries(models_client PRIVATE egret::models GTest::gtest_main)

add_executable(simulator_client scheduler_client.cpp experiment_client.cpp)
set_target_properties(simulator_client PROPERTIES UNITY_BUILD ON)
target_link_libraries(simulator_client PRIVATE egret::simulator GTest::gtest_main)

# A line of headers.txt is a header, then the names that it declares in the namespace egret.
file(STRINGS headers.txt rows)
set(source "")
foreach(row IN LISTS rows)
  string(REPLACE " " ";" names "${row}")
  list(POP_FRONT names header)
  string(MAKE_C_IDENTIFIER "${header}" scope)
  list(TRANSFORM names REPLACE "(.+)" "using egret::\\1")
  string(APPEND source "#include \"${header}\"\nnamespace ${scope} { ${names}; }\n")
endforeach()
file(CONFIGURE OUTPUT every_header.cpp CONTENT "${source}int main() {}\n")
add_executable(every_header "${PROJECT_BINARY_DIR}/every_header.cpp")
target_link_libraries(every_header PRIVATE egret::simulator)

# Links a function of the target, with that target alone.
add_custom_target(every_target ALL)
function(link_alone target header function)
  file(CONFIGURE OUTPUT ${target}.cpp CONTENT
       "#include \"${header}\"\nauto* volatile function = &egret::${function};\nint main() {}\n")
  add_executable(only_${target} "${PROJECT_BINARY_DIR}/${target}.cpp")
  target_link_libraries(only_${target} PRIVATE egret::${target})
  add_dependencies(every_target only_${target})
endfunction()
link_alone(core models/core/error.hpp unknown_name)
link_alone(presets models/presets/presets.hpp load_preset)
link_alone(fuzzy models/fuzzy/convolution.hpp fuzzy::plan_convolution)
link_alone(neurofuzzy models/neurofuzzy/classifier_file.hpp neurofuzzy::read_classifier)
link_alone(program models/program/shape.hpp program::possible_shapes)
link_alone(gradient models/gradient/neighbourhood.hpp gradient::hypercube)
link_alone(policies models/policies/registry.hpp registered_policies)
link_alone(models models/policies/registry.hpp registered_policies)
link_alone(system sim/system/installation.hpp egret_version)
link_alone(workload sim/workload/load.hpp read_workload)
link_alone(platform sim/platform/platform.hpp Platform::load)
link_alone(output sim/output/metrics.hpp job_cost)
link_alone(engine sim/engine/simulation.hpp assemble)
link_alone(experiment sim/experiment/manifest.hpp read_manifest)
