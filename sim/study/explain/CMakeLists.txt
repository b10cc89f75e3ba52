egret_module(explain DEPENDS egret::run)
