egret_module(workload DEPENDS egret::program Boost::iostreams)
