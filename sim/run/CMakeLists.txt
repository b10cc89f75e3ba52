egret_module(run DEPENDS egret::engine OpenSSL::Crypto Threads::Threads)
