egret_module(neurofuzzy DEPENDS egret::fuzzy Eigen3::Eigen)
