egret_module(core DEPENDS fmt::fmt nlohmann_json::nlohmann_json Boost::headers)
