egret_module(engine DEPENDS egret::gradient egret::output egret::platform egret::policies egret::system)
