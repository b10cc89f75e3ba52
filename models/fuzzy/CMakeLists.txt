egret_module(fuzzy DEPENDS egret::core)
