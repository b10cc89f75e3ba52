find_package(tsl-robin-map REQUIRED) # Headers alone, and none of them in an installed header.
egret_module(workload HOT DEPENDS egret::program egret::replay egret::system egret::text)
