# `cmake --install` and CPack. Everything is found relative to the program, so the prefix can be chosen at any time.
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program) # What pip installs.
install(TARGETS egret DESTINATION bin)
if(TARGET egret_queue)
  install(TARGETS egret_queue DESTINATION lib/egret)
endif()
if(TARGET egret-analyze)
  set_target_properties(egret-analyze PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS egret-analyze DESTINATION bin)
endif()
install(DIRECTORY platforms workloads results examples DESTINATION share/egret PATTERN __pycache__ EXCLUDE)
install(DIRECTORY models/presets DESTINATION share/egret FILES_MATCHING PATTERN *.json)
if(EGRET_PYTHON)
  install(DIRECTORY scripts/egret DESTINATION share/egret/python PATTERN __pycache__ EXCLUDE)
endif()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME rest)
install(FILES README.md LICENSE CITATION.cff DESTINATION share/doc/egret)
install(DIRECTORY docs DESTINATION share/doc/egret)
install(FILES packaging/egret.1 DESTINATION share/man/man1)
install(FILES packaging/egret.bash DESTINATION share/bash-completion/completions RENAME egret)

get_property(modules GLOBAL PROPERTY EGRET_MODULES)
install(TARGETS ${modules} egret_cli EXPORT egret ARCHIVE DESTINATION lib/egret OBJECTS DESTINATION lib/egret)
# An installed header has to keep working, so those that only Egret's own sources include stay behind.
string(JOIN "|" private_headers sorted decentralised external/messages room_for_job jobs_file row_writer shapes_file
       transaction write_error stored_run lost_jobs run/results unread_settings sacct_shape workload/shapes inspect_platform
       job_groups accounting field_value lead_in log_kind mapped_table mapping pbs sacct_row table_rows recorded
       rule_fields added_nodes cluster_checks what_if preempted seed_range batsim_profiles rearrange
       number_flag failures/checkpoints trial_review prefault record_batches backfill/trials ranking formula agent_policy user_program "agent/[a-z_]+" dates blame variant trial_runs carbon_shift node_power node_switches series_file power/grid power/power tuning_spec "(tasks|placement)/[a-z_]+" site_assembly "slurm/[a-z_]+")
install(DIRECTORY models sim DESTINATION include/egret FILES_MATCHING PATTERN *.hpp PATTERN analyzer EXCLUDE
        REGEX "/(${private_headers})\\.hpp$" EXCLUDE)
include(cmake/moved_headers.cmake)
foreach(row IN LISTS EGRET_MOVED_HEADERS)
  string(REPLACE " " ";" successors "${row}")
  list(POP_FRONT successors header)
  list(TRANSFORM successors REPLACE "(.+)" "#include \"\\1\"")
  list(JOIN successors "\n" includes)
  file(CONFIGURE OUTPUT "moved_headers/${header}" CONTENT "#pragma once\n${includes}\n")
endforeach()
install(DIRECTORY "${PROJECT_BINARY_DIR}/moved_headers/" DESTINATION include/egret)
install(EXPORT egret NAMESPACE egret:: FILE egret-targets.cmake DESTINATION lib/cmake/egret)
write_basic_package_version_file(egret-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/egret-config.cmake cmake/dependencies.cmake "${PROJECT_BINARY_DIR}/egret-config-version.cmake"
        DESTINATION lib/cmake/egret)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Egret authors")
set(CPACK_PACKAGE_DESCRIPTION
    "Replays real workloads on simulated clusters, and compares backfilling with fuzzy and neuro-fuzzy scheduling.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(run_time_packages "")
if(EGRET_PYTHON)
  list(APPEND run_time_packages "python3 (>= 3.11)" python3-matplotlib python3-pandas python3-scipy python3-jinja2
       python3-cmaes)
endif()
if(TARGET egret-analyze) # The headers that analyzed programs include; mpi.h is SimGrid's.
  list(APPEND run_time_packages libclang-common-19-dev libstdc++-12-dev libsimgrid-dev)
endif()
list(JOIN run_time_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
# For find_package(egret).
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS g++ cmake pkg-config libsimgrid-dev libeigen3-dev nlohmann-json3-dev libfmt-dev
       libboost-iostreams-dev libexpat1-dev libssl-dev libmuparser-dev)
include(CPack)
