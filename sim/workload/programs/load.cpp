#include "sim/workload/programs/load.hpp"

namespace egret {

bool describes_programs(const JsonField& /*root*/) { return false; }
Workload read_programs(const JsonField& root, const std::filesystem::path& /*file*/) { root.fail("not read yet"); }
void size_programs(Workload& /*workload*/, const Cluster& /*cluster*/) {}
void expand_programs(Workload& /*workload*/, const Cluster& /*cluster*/, const Settings& /*settings*/) {}

}  // namespace egret
