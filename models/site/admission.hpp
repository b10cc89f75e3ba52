#pragma once

#include "models/site/quotas.hpp"

namespace egret {

/// Decides whether a site takes a job, and completes its request: account, QOS, partitions, node classes, time, memory
/// and its use of nodes.
class Admission {
 public:
  struct Verdict {
    std::optional<std::string> refusal{};
    std::vector<const QueueRule*> queues{};  ///< That take it. The first decides its quotas and its use of nodes.
  };

  Admission(const Site& site, const Cluster& cluster, Quotas& quotas, ShapeTable& shapes)
      : site_(site), cluster_(cluster), quotas_(quotas), shapes_(shapes) {}

  /// `asked` are the partitions that it names, as far as the site has them. With none, it goes to the default one;
  /// if there is none, or `may_go_anywhere`, to the first that takes it.
  Verdict examine(JobRequest& job, std::vector<const QueueRule*> asked, bool may_go_anywhere);
  /// Whether the limits on single jobs allow one that has been admitted to these partitions, in another size.
  bool allows(const JobRequest& job, const std::vector<const QueueRule*>& queues);

 private:
  /// These complete the job, or say why it is refused. The queue may be null.
  std::optional<std::string> enter(JobRequest& job, const QueueRule* queue);
  std::optional<std::string> settle_account(JobRequest& job, std::string_view partition);
  void settle_limit(JobRequest& job, const QueueRule* queue);
  void apply_node_use(JobRequest& job, const QueueRule* queue);
  std::optional<std::string> settle_memory(JobRequest& job, const NodeUse& own);
  void spread_within(JobRequest& job, const QueueRule& queue);
  std::optional<std::string> objection_of(const QueueRule& queue, const JobRequest& job, const JobRequest& asked) const;
  void confine(JobRequest& job, const std::vector<const QueueRule*>& queues);

  const Site& site_;
  const Cluster& cluster_;
  Quotas& quotas_;
  ShapeTable& shapes_;
};

/// Gives the job a copy of its shape that `change` has changed.
template <class Change>
void reshape(JobRequest& job, ShapeTable& shapes, Change change) {
  JobShape shape = job.shape_or_plain();
  change(shape);
  job.shape = shapes.add(shape);
}

}  // namespace egret
