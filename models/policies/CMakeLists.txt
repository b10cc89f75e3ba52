egret_module(policies HOT DEPENDS egret::gradient egret::planner egret::program egret::site PkgConfig::muparser)
