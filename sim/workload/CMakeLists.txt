find_package(Threads REQUIRED)
egret_module(workload HOT DEPENDS egret::program egret::replay Boost::iostreams Threads::Threads)
