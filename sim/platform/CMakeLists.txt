find_package(EXPAT REQUIRED)
egret_module(platform DEPENDS egret::core EXPAT::EXPAT PkgConfig::SimGrid)
