egret_module(slurm DEPENDS egret::site egret::text)
