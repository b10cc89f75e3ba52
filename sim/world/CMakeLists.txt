egret_module(world DEPENDS egret::output egret::platform egret::policies egret::power egret::system)
