egret_module(sweep DEPENDS egret::run)
