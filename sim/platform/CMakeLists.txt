find_package(EXPAT REQUIRED)
egret_module(platform DEPENDS egret::slurm EXPAT::EXPAT PkgConfig::SimGrid)
