egret_module(replay HOT DEPENDS egret::planner egret::site)
