#include <algorithm>

#include "sim/analyzer/description/description.hpp"

namespace egret::analyzer {
namespace {

using Loops = std::set<std::size_t>;

/// What has happened to an object since it was last written.
struct History {
  Loops writers;
  Loops readers;
  double bytes = 0;
};

/// Bytes by object.
using Footprints = std::map<ObjectId, double>;

class FlowFinder {
 public:
  FlowFinder(const Trace& trace, Estimator& estimator)
      : trace_(trace), objects_(trace.objects), estimator_(estimator) {}

  std::vector<LoopData> run() {
    std::size_t next = 0;
    for (const Visit& visit : trace_.visits) {
      if (visit.parent) continue;
      for (; next < visit.first_access; ++next) pass_on(trace_.accesses[next]);
      add_loop(visit);
      next = visit.last_access;
    }
    return std::move(loops_);
  }

 private:
  /// A scalar can be renamed, so only reading one makes a dependence.
  bool is_scalar(ObjectId object) const {
    return objects_[object].variable != nullptr && !objects_[object].variable->is_array;
  }

  void for_each_alias(ObjectId object, const std::function<void(History&)>& visit) {
    for (auto& [other, history] : histories_) {
      if (objects_.may_overlap({object}, {other})) visit(history);
    }
  }

  /// An access between loops. A write takes on the dependences of the reads just before it.
  void pass_on(const Access& access) {
    if (!access.is_write && has_written_) pending_.clear();
    has_written_ = access.is_write;
    const ObjectId object = access.region.object;
    if (access.is_write && is_scalar(object) && objects_[object].variable->type.kind != Kind::kBytes)
      histories_.erase(object);
    Loops writers = access.is_fixed ? Loops{} : pending_;
    for_each_alias(object, [&](const History& history) {
      (access.is_write ? writers : pending_).insert(history.writers.begin(), history.writers.end());
      if (access.is_write && !is_scalar(object)) writers.insert(history.readers.begin(), history.readers.end());
    });
    if (!access.is_write || writers.empty()) return;
    History& history = histories_[object];
    history = {writers, {}, std::max(history.bytes, estimator_.footprint(access))};
  }

  void add_loop(const Visit& visit) {
    Footprints read;
    Footprints written;
    Footprints touched;
    for (std::size_t i = visit.first_access; i < visit.last_access; ++i) {
      const Access& access = trace_.accesses[i];
      const Object& object = objects_[access.region.object];
      const double bytes = estimator_.footprint(access);
      for (const ObjectId id : object.origin == Origin::kOneOf ? object.targets : std::vector{access.region.object}) {
        const double size = estimator_.size(id, bytes);
        if (!is_scalar(id)) touched[id] = std::max(touched[id], size);
        if (object.origin == Origin::kVariable && object.birth > visit.start) continue;
        if (!access.is_write && access.defined > visit.start) continue;
        double& footprint = (access.is_write ? written : read)[id];
        footprint = std::max(footprint, std::min(bytes, size));
      }
    }
    LoopData data = depend(read, written);
    for (const auto& [object, bytes] : touched) data.memory += bytes;
    for (const auto& [object, bytes] : read) histories_[object].readers.insert(loops_.size());
    for (const auto& [object, bytes] : written) histories_[object] = {{loops_.size()}, {}, bytes};
    loops_.push_back(std::move(data));
    pending_.clear();
  }

  LoopData depend(const Footprints& read, const Footprints& written) {
    LoopData data;
    for (const auto& entry : read) {
      std::map<std::size_t, double> sent;
      for_each_alias(entry.first, [&](const History& history) {
        for (const std::size_t writer : history.writers) sent[writer] = std::max(sent[writer], history.bytes);
      });
      for (const auto& [writer, bytes] : sent) data.inputs[writer] += std::max(0.0, std::min(bytes, entry.second));
    }
    for (const auto& [object, bytes] : written) {
      if (is_scalar(object)) continue;
      for_each_alias(object, [&](const History& history) {
        for (const Loops* earlier : {&history.writers, &history.readers}) {
          for (const std::size_t loop : *earlier) data.inputs.emplace(loop, 0);
        }
      });
    }
    return data;
  }

  const Trace& trace_;
  const Objects& objects_;
  Estimator& estimator_;
  std::vector<LoopData> loops_;
  std::map<ObjectId, History> histories_;
  Loops pending_;
  bool has_written_ = false;
};

}  // namespace

std::vector<LoopData> find_data_flow(const Trace& trace, Estimator& estimator) {
  return FlowFinder(trace, estimator).run();
}

}  // namespace egret::analyzer
