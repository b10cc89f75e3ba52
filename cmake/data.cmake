# The build folder has the layout of an installation, so the program finds its data the same way in both.
set(data_dir "${PROJECT_BINARY_DIR}/share/egret")
file(MAKE_DIRECTORY "${data_dir}/python")
foreach(folder platforms workloads results models/presets)
  cmake_path(GET folder FILENAME name)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${data_dir}/${name}" SYMBOLIC)
endforeach()

file(REMOVE "${data_dir}/python/egret")
if(EGRET_PYTHON)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/scripts/egret" "${data_dir}/python/egret" SYMBOLIC)
endif()
set(EGRET_PYTHON_EXECUTABLE /usr/bin/python3 CACHE FILEPATH "The Python that has matplotlib, pandas, SciPy and Jinja2")
