#pragma once

#include <span>
#include <vector>

#include "models/gradient/environment.hpp"

namespace egret::gradient {

struct Load {
  float level = 0;  ///< The share of the node's cores that are reserved, plus its background load.
  bool has_free_core = true;
};

/// The gradient model on one node: the paper's gm and listen processes, with one gradient per node class.
///
///     proximity = 0 on a light node of the class, else 1 + the least proximity among the neighbours
class Gm {
 public:
  Gm(ClassId own_class, int class_count, std::span<const NodeId> neighbours);

  /// Starts one class's gradient at rest, from every node's status.
  void preset(const Port& port, ClassId node_class, std::span<const Status> statuses);

  const Status& status(ClassId node_class) const { return surfaces_[node_class].status; }
  /// By the load now, where status() is as old as the last tick.
  bool is_light(const Config& config) const;
  /// The neighbours through which a light node of the class is most likely found, best first.
  Leads leads(const Port& port, ClassId node_class, NodeId except) const;

  void set_load(Port& port, Load load);
  /// Until then it does not say that it has become light.
  void keep_quiet_until(Seconds time) { quiet_until_ = time; }
  void listen(Port& port, const Message& message);
  /// The link to a neighbour, or the neighbour itself, went down or came back.
  void set_link(Port& port, NodeId neighbour, bool up);
  /// Does what is due. True if a status changed.
  bool run(Port& port);
  void crash();

 private:
  /// One class's gradient.
  struct Surface {
    Status status{};
    Seconds held_until = -kNever;  ///< Tuned: it says "no light node" until its neighbours have heard that.
    bool stale = false;
  };
  /// One neighbour, in one class's gradient.
  struct Link {
    NodeId neighbour = 0;
    Advert heard{};
    Advert told{};
    bool up = true;
    bool must_tell = false;
    bool unacknowledged = false;
  };

  std::span<Link> links(ClassId node_class) { return {links_.data() + node_class * degree_, degree_}; }
  std::span<const Link> links(ClassId node_class) const { return {links_.data() + node_class * degree_, degree_}; }
  void mark_stale(Port& port, ClassId node_class);
  void plan_sample(Port& port);
  void sample(Port& port);
  bool update(Port& port, ClassId node_class);
  Status downhill(const Config& config, ClassId node_class) const;
  bool worth_telling(const Config& config, const Link& link, const Advert& news) const;
  void advertise(Port& port, ClassId node_class);
  void resend(Port& port);

  std::vector<Surface> surfaces_;
  std::vector<Link> links_;
  std::size_t degree_;
  ClassId own_class_;
  Load load_{};
  float sampled_level_ = 0;
  bool sampled_light_ = true;
  bool was_heavy_ = false;  ///< At any time since it was last sampled light.
  std::uint32_t epoch_ = 0;
  Seconds quiet_until_ = -kNever;
  Seconds sample_at_ = kNever;
  Seconds relay_at_ = kNever;
  Seconds resend_at_ = kNever;
};

}  // namespace egret::gradient
