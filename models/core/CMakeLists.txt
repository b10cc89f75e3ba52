egret_module(core HOT DEPENDS fmt::fmt nlohmann_json::nlohmann_json Boost::headers PkgConfig::edlib)
