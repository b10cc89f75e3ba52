egret_module(output DEPENDS egret::workload)
