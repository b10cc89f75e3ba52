egret_module(system DEPENDS egret::core)
target_compile_definitions(egret_system PRIVATE EGRET_VERSION="${PROJECT_VERSION}"
                                                EGRET_PYTHON_EXECUTABLE="${EGRET_PYTHON_EXECUTABLE}")
