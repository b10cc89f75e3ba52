egret_module(external DEPENDS egret::agent egret::system egret::world)
