egret_module(planner HOT DEPENDS egret::core)
