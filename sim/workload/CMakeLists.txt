find_package(Threads REQUIRED)
egret_module(workload DEPENDS egret::program Boost::iostreams Threads::Threads)
