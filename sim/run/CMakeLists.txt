egret_module(run DEPENDS egret::simgrid OpenSSL::Crypto Threads::Threads)
