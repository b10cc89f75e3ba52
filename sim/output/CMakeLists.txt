egret_module(output HOT DEPENDS egret::workload Threads::Threads)

# The catalogue of metrics lies with the Python package, which reads it too.
set(catalogue "${PROJECT_SOURCE_DIR}/scripts/egret/metrics.json")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${catalogue}")
file(READ "${catalogue}" text)
file(CONFIGURE OUTPUT metric_catalogue.inc CONTENT "R\"json(@text@)json\"" @ONLY)
