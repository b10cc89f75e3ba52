egret_module(output HOT DEPENDS egret::workload Threads::Threads)
