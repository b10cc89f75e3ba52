#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "models/gradient/environment.hpp"
#include "models/gradient/gm.hpp"
#include "models/gradient/hunt.hpp"
#include "models/gradient/ledger.hpp"

namespace egret::gradient {

/// Each node's neighbours. If b is among a's, a is among b's.
using Neighbourhood = std::vector<std::vector<NodeId>>;

Neighbourhood ring(int nodes);
/// Rows of torus_width() nodes. The last row may be short.
Neighbourhood torus(int nodes);
int torus_width(int nodes);
/// Nodes whose numbers differ in one bit.
Neighbourhood hypercube(int nodes);

/// Each node's breadth-first distance to the nearest of `sources`, and that source.
std::vector<Status> nearest(const Neighbourhood& neighbours, const std::vector<NodeId>& sources);

/// The greatest distance between two connected nodes. Above 512 nodes it is taken from a few far-apart nodes, which is
/// exact on rings, tori and hypercubes.
Proximity diameter(const Neighbourhood& neighbours);

/// One node of the Extended Gradient mechanism (Muniz, 2017), as a state machine: a message or an alarm comes in, and
/// messages go out. It reads nothing of any other node. The paper's processes keep their names.
class Node {
 public:
  Node(Environment& world, NodeId self, std::span<const NodeId> neighbours);

  /// Every node of an idle cluster, with the gradients at rest.
  static std::vector<Node> boot_cluster(Environment& world, const Neighbourhood& neighbours);

  const Gm& gm() const { return gm_; }
  const Ledger& ledger() const { return ledger_; }
  /// No hunter, h_node or moving work is here.
  bool is_quiet() const;

  /// Finds and reserves a job's cores, then calls Environment::launch().
  void hunter(const Quarry& quarry);
  /// Gives a hunt of this node's one more job like its first.
  void add_job(HuntId hunt) { guests().hunts.at(hunt).add_job(); }
  /// Ends a hunt of this node's without its job.
  void give_up(HuntId hunt);
  /// Gives back the nodes of a job that has ended.
  void free_node(HuntId hunt, std::span<const Part> parts);

  void receive(const Message& message);
  /// Runs whatever is due. It is called only when a process has asked for it, so a node at rest costs nothing.
  void tick();

  // What the node sees for itself.
  void occupy(HuntId hunt, int cores);
  void hand_on(HuntId hunt, HuntId job) { ledger_.hand_on(hunt, job); }
  /// For a job that binds nodes: it starts on this much of the slice that was reserved.
  void occupy_slice(HuntId hunt, const Room& slice);
  /// The calendar has closed the node to a hunt that holds some of it.
  void revoke(HuntId hunt);
  /// A window of the calendar has ended.
  void reopen();
  /// Its routing table has gained or lost nodes.
  void follow_routes();
  void vacate(HuntId hunt) {
    ledger_.vacate(port_, hunt);
    gm_.keep_quiet_until(port_.now() + port_.config().quiet_time);
  }
  void set_background_load(double load);
  void set_link(NodeId neighbour, bool up) { gm_.set_link(port_, neighbour, up); }
  /// Forgets everything, and takes every link to be down.
  void crash();
  void reboot() { settle(); }

 private:
  /// An h_node that is inside get_node.
  struct Call {
    Request request;
    ClassId node_class;
    Seconds deadline;
    std::optional<Status> tried{};
    bool awaits_answer = false;
  };
  struct ParkedWork {
    Message work;
    Seconds until;
  };
  /// What runs here on behalf of jobs. Most nodes of a large cluster never need it.
  struct Guests {
    std::map<HuntId, Hunt> hunts;
    HandOver hand_over;
    std::vector<Call> calls;
    std::vector<ParkedWork> work;
  };

  void h_node(const Message& spawn);
  void get_node(const Request& request, ClassId node_class);
  void egm_in(Call& call);
  void egm_in(const Message& answer);
  void egm_an(const Message& inquiry);
  void p_release(HuntId hunt, NodeId node);
  void p_enable(HuntId hunt) { ledger_.release(hunt); }
  void tell_hunter(const Message& message);

  // The plain gradient model.
  void take_work(Message work);
  void pass_work_on(Message work);
  bool is_saturated_for(const Message& work) const;
  void move_parked_work();

  Guests& guests();
  void run_guests(bool status_changed);
  /// Serves the claims, and shows gm the load.
  void settle();

  Port port_;
  ClassId class_;
  float background_load_ = 0;
  Gm gm_;
  Ledger ledger_;
  std::unique_ptr<Guests> guests_;
};

}  // namespace egret::gradient
