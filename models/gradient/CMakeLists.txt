egret_module(gradient DEPENDS egret::core)
