#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace egret {

using Seconds = double;  ///< A duration, or an instant counted from Workload::origin.
using Bytes = std::int64_t;
using JobId = std::uint32_t;     ///< A job's index in its workload.
using NameId = std::uint32_t;    ///< A user's, executable's or queue's index in the workload's table, dense from 0.
using ClassSet = std::uint64_t;  ///< Bit i stands for node class i, and the last bit for all later ones too.
using PoolId = std::uint16_t;    ///< See Pools.

inline constexpr Seconds kNever = std::numeric_limits<Seconds>::infinity();
inline constexpr ClassSet kAnyClass = ~ClassSet{0};

/// The bounded slowdown counts a shorter job as this long.
inline constexpr Seconds kSlowdownBound = 10;

inline constexpr Seconds kHour = 3600;
inline constexpr Seconds kDay = 24 * kHour;
/// The limit of a job that has none, as in Slurm.
inline constexpr Seconds kYear = 365 * kDay;

/// So many of a resource, named as Slurm does: "gres/shard" and "gres/gpu:a100" lie on nodes, and "license/solver"
/// belongs to the cluster.
struct Counted {
  std::string name;
  std::int64_t count;

  bool is_on_nodes() const { return name.starts_with("gres/"); }
  auto operator<=>(const Counted&) const = default;
};

/// What a job takes of each of so many nodes.
struct Slices {
  int nodes;
  int cores;
  int gpus = 0;
  Bytes memory = 0;            ///< 0: the job's memory per core.
  std::vector<int> classes{};  ///< Ascending: the only ones that they may lie in. Empty: any.
  bool is_nested = false;      ///< Any node that has room for one of those before has room for one of these.

  auto operator<=>(const Slices&) const = default;
};

/// What a job asks for beside its cores, memory and time.
struct JobShape {
  /// Its cores, memory and GPUs are spread evenly over this many nodes. 0: its cores may lie anywhere, unless it has
  /// GPUs or is exclusive; it then takes the fewest nodes that could hold it.
  int nodes = 0;
  int gpus = 0;                         ///< Over all of its nodes.
  std::string gpu_type{};               ///< Empty: any.
  bool exclusive = false;               ///< No other job may run on its nodes.
  std::vector<std::string> features{};  ///< Each of its nodes has all of them. "a|b" stands for either.
  std::string partition{};
  std::string account{};
  std::string qos{};
  std::string reservation{};  ///< The advance reservation that it asks to run in.

  std::vector<Counted> counted{};  ///< Over all of its nodes. With any on nodes, it has a node count.
  /// Where its nodes differ. They add up to `nodes`. See arrange_slices().
  std::vector<Slices> slices{};
  bool owns_nodes = false;    ///< Only its user's jobs may run on its nodes.
  bool offers_cores = false;  ///< It agrees to share its cores, where a partition allows that.
  bool is_unlimited = false;  ///< It asked for no limit in so many words, so no default one applies.
  int nice = 0;               ///< It is taken off its priority at the site.

  // What is added on submission.
  std::vector<int> classes{};       ///< Ascending: the only node classes that it may use. Empty: any.
  std::vector<int> reservations{};  ///< Ascending: the advance reservations in which it may run.
  std::uint32_t tenant = 0;         ///< Where any job owns nodes: a hash of its user, never 0.
  int sharing = 1;                  ///< How many jobs like it fit on a core.
  std::string core_limit{};         ///< A NodeResource of which each of its cores takes one.
  bool takes_sockets = false;       ///< It gets whole ones.
  bool is_joint = false;            ///< It stands for all parts of a heterogeneous job.
  /// Where single cores are reserved: whether it may use them.
  enum class Side : std::uint8_t { kNone, kOutside, kInside } side = Side::kNone;
  Seconds overtime = 0;  ///< How long past its limit it is let run.

  /// What it asks for of a resource other than GPUs of any type.
  std::int64_t amount_of(std::string_view resource) const {
    constexpr std::string_view kTypedGpu = "gres/gpu:";
    for (const auto& [name, count] : counted) {
      if (name == resource) return count;
    }
    return resource.starts_with(kTypedGpu) && resource.substr(kTypedGpu.size()) == gpu_type ? gpus : 0;
  }
  /// Whether more than its cores, memory and GPUs decide where it fits, on any cluster.
  bool is_intricate() const { return tenant != 0 || side != Side::kNone || takes_sockets || !slices.empty(); }

  /// False if only its cores and memory take room, on any number of nodes.
  bool binds_nodes() const { return nodes > 0 || gpus > 0 || exclusive; }
  auto operator<=>(const JobShape&) const = default;
};

/// Keeps each distinct shape once, so that equal shapes have equal addresses. Copies of a table share their shapes.
class ShapeTable {
 public:
  const JobShape* add(const JobShape& shape) { return &*shapes_->insert(shape).first; }
  bool empty() const { return shapes_->empty(); }

 private:
  std::shared_ptr<std::set<JobShape>> shapes_ = std::make_shared<std::set<JobShape>>();
};

/// All that a policy may know of a job before it ends. The true run time is not here.
struct JobRequest {
  JobId id = 0;
  int cores = 1;
  Seconds submit = 0;         ///< From when it is eligible to start, and its wait counts.
  Seconds limit = 1;          ///< The requested time, at the reference speed. Above 0.
  Bytes memory_per_core = 0;  ///< 0: none is reserved.
  ClassSet allowed_classes = kAnyClass;
  std::optional<NameId> user{};
  std::optional<NameId> executable{};
  std::optional<NameId> queue{};
  float priority = 1;               ///< Multiplies the job's score, under the policies that have one.
  bool limit_known = true;          ///< False when `limit` is only the site's maximum, or a year.
  bool takes_trials = true;         ///< False if its user or queue has opted out of trial runs.
  PoolId pool = 0;                  ///< The site gives it on submission.
  const JobShape* shape = nullptr;  ///< From a ShapeTable. Null: a plain count of cores.

  bool binds_nodes() const { return shape != nullptr && shape->binds_nodes(); }
  int gpus() const { return shape != nullptr ? shape->gpus : 0; }
  /// A plain count of cores has the default shape.
  const JobShape& shape_or_plain() const {
    static const JobShape plain;
    return shape != nullptr ? *shape : plain;
  }
  bool operator==(const JobRequest&) const = default;
};

/// After which the job is killed.
inline Seconds allowed_time(const JobRequest& job) {
  return job.shape != nullptr ? job.limit + job.shape->overtime : job.limit;
}

}  // namespace egret
