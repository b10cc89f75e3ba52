egret_module(gradient HOT DEPENDS egret::core)
