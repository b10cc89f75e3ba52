egret_module(experiment DEPENDS egret::engine OpenSSL::Crypto Threads::Threads)
