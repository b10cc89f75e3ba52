egret_module(fuzzy HOT DEPENDS egret::core)
