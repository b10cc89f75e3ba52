egret_module(platform DEPENDS egret::core PkgConfig::SimGrid)
