egret_module(neurofuzzy HOT DEPENDS egret::fuzzy Eigen3::Eigen)
