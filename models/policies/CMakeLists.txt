egret_module(policies HOT DEPENDS egret::neurofuzzy egret::presets)
