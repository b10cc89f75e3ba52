egret_module(check DEPENDS egret::run)
