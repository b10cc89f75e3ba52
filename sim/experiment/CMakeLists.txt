egret_module(experiment DEPENDS egret::engine OpenSSL::Crypto)
target_compile_definitions(egret_experiment PRIVATE EGRET_VERSION="${PROJECT_VERSION}"
                                                    EGRET_PYTHON_EXECUTABLE="${EGRET_PYTHON_EXECUTABLE}")
