egret_module(agent DEPENDS egret::policies egret::replay Boost::context)
