egret_module(platform DEPENDS egret::planner egret::slurm EXPAT::EXPAT)
