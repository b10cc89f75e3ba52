egret_module(simgrid DEPENDS egret::external PkgConfig::SimGrid)
