egret_module(policies DEPENDS egret::neurofuzzy egret::presets)
