egret_module(train DEPENDS egret::run)
