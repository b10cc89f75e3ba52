egret_module(engine DEPENDS egret::agent egret::gradient egret::output egret::platform egret::policies egret::power egret::system)
