egret_module(program DEPENDS egret::neurofuzzy egret::presets)
