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
install(FILES README.md CHANGELOG.md LICENSE CITATION.cff DESTINATION share/doc/egret)
install(DIRECTORY docs DESTINATION share/doc/egret)
# The manual links to the pages beside the code, and to the pictures of the experiments.
install(DIRECTORY examples models results scripts sim tests DESTINATION share/doc/egret FILES_MATCHING PATTERN README.md
        PATTERN picture.png PATTERN __pycache__ EXCLUDE)
install(FILES packaging/egret.1 DESTINATION share/man/man1)
install(FILES packaging/egret.bash DESTINATION share/bash-completion/completions RENAME egret)

get_property(modules GLOBAL PROPERTY EGRET_MODULES)
install(TARGETS ${modules} egret_cli EXPORT egret ARCHIVE DESTINATION lib/egret OBJECTS DESTINATION lib/egret)
# An installed header has to keep working, so they are only those of docs/install.md, and what those include.
set(headers models/policies/registry.hpp models/policies/backfill/arbiter.hpp models/replay/replay.hpp
    models/fuzzy/evaluation_model.hpp models/neurofuzzy/model.hpp models/neurofuzzy/training.hpp
    models/program/characteristics.hpp models/gradient/node.hpp sim/workload/load.hpp sim/run/run.hpp
    sim/cli/program.hpp)
while(headers)
  list(POP_FRONT headers header)
  if(NOT header IN_LIST installed)
    list(APPEND installed "${header}")
    cmake_path(GET header PARENT_PATH folder)
    install(FILES "${header}" DESTINATION "include/egret/${folder}")
    file(STRINGS "${header}" included REGEX "^#include \"")
    list(TRANSFORM included REPLACE "#include \"(.+)\"" "\\1")
    list(APPEND headers ${included})
  endif()
endwhile()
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
       python3-cmaes fonts-droid-fallback)
endif()
if(TARGET egret-analyze) # The headers that analyzed programs include; mpi.h is SimGrid's.
  list(APPEND run_time_packages libclang-common-19-dev libstdc++-12-dev libsimgrid-dev)
endif()
list(JOIN run_time_packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
# For find_package(egret).
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS g++ cmake pkg-config libsimgrid-dev libeigen3-dev nlohmann-json3-dev libfmt-dev
       libboost-context-dev libboost-iostreams-dev libedlib-dev libexpat1-dev libssl-dev libmuparser-dev)
include(CPack)
