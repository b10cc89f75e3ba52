egret_module(site DEPENDS egret::core)
