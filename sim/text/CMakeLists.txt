egret_module(text HOT DEPENDS egret::core Boost::iostreams Threads::Threads)
