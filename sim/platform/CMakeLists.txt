find_package(EXPAT REQUIRED)
egret_module(platform DEPENDS egret::planner egret::slurm EXPAT::EXPAT PkgConfig::SimGrid)
