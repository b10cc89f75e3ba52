egret_module(power HOT DEPENDS egret::replay)
