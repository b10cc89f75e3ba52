find_package(Threads REQUIRED)
egret_module(workload HOT DEPENDS egret::program Boost::iostreams Threads::Threads)
