egret_module(engine DEPENDS egret::gradient egret::output egret::platform egret::agent egret::policies egret::system)
