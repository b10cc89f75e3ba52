#pragma once

#include <map>
#include <memory_resource>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "models/gradient/environment.hpp"

namespace egret::gradient {

/// The cores that the jobs of this node's hunters have freed. The tuned hunter asks for those first: the gradient may
/// not show them yet, and a node that passes from job to job within a tick causes no advert at all. They are only
/// hints, since another node's hunter may have taken them since.
class HandOver {
 public:
  void add(const Port& port, Part part);

  /// For a hunter outside the tree: a node of the class. Up to `cores` of what it freed are struck off.
  std::optional<NodeId> take(const Port& port, ClassId node_class, int cores);
  /// Strikes off and returns cores for the request, on nodes that lie close together. All there are, if too few.
  std::vector<Part> take_together(const Port& port, ClassId node_class, const Request& request);
  /// The hunter asks the node for cores on another lead.
  void strike(Part part);

  void clear() { freed_.clear(); }

 private:
  struct Freed {
    int cores = 0;
    Seconds until = 0;
  };

  std::map<NodeId, Freed> freed_;
};

/// What a job needs.
struct Quarry {
  HuntId hunt = 0;
  Grant grant{};
  Bytes memory_per_core = 0;
  bool starts_at_home = false;      ///< The tuned search begins on the hunter's own node, not on a random one.
  std::vector<Room> slices{};       ///< For a job that binds nodes, by share of the grant: what it takes of each node.
  double rank = 0;                  ///< See Request::turn().
  const JobShape* shape = nullptr;  ///< See Request::shape.
  Seconds limit = kNever;           ///< See Request::limit.

  /// What its hunter asks of the nodes of one share's class.
  Request request(ClassShare share, NodeId hunter) const;
  bool operator==(const Quarry&) const = default;
};

/// A hunter's search for the cores that a job needs from one class.
///
/// Extended Gradient first follows the gradient. If that fails (the light nodes lack memory, none is left, or other
/// hunts hold them) it claims the class's nodes one after another, and waits its turn there.
class ClassHunt {
 public:
  ClassHunt(Port& port, const Quarry& quarry, ClassShare share, std::pmr::memory_resource& memory);

  ClassId node_class() const { return class_; }
  bool is_complete() const { return held_ >= need_; }

  /// Sends whatever questions the search now calls for.
  void advance(Port& port, HandOver& hand_over);
  /// A confirmation, a refusal, a report or a recall.
  void receive(Port& port, const Message& message);
  /// Gives up on late answers and renews leases.
  void run(Port& port);

  void drop_expired(Seconds now);
  /// The node no longer has what it stated.
  void drop(NodeId node);
  /// Adds exactly the needed cores to `used`.
  void choose(std::vector<Part>& used) const;
  /// After the launch: releases every node that choose() left out and that may hold or queue something.
  void release_surplus(Port& port) const;
  /// After the launch, for another such job: it keeps its claims, and what choose() left out.
  void go_on(Port& port);
  /// Releases every node, for a hunt that is given up.
  void release_all(Port& port);
  /// Writes off the nodes that have gone out of reach, and claims again those that are back.
  void follow_routes(Port& port);

  // hunt_loans.cpp
  /// Whether no running job is in its way.
  bool could_complete() const { return within_reach_ >= need_; }
  bool awaits_answers() const { return open_ > 0; }
  /// Ends as many loans as it needs to.
  void take_back(Port& port);
  /// Queues on the nodes that it only holds, so that they can ask for loans. False if there are none.
  bool claim_what_it_holds(Port& port);
  /// When enough nodes will be free, by what they have stated.
  Seconds expected_start() const;
  /// Lends the nodes that have asked, until `start` if it will need them, and corrects earlier dates.
  void lend(Port& port, Seconds start);

 private:
  /// A node that this search has dealt with.
  struct Contact {
    Holding holding{};     ///< Its latest statement.
    int claim = 0;         ///< The cores that the hunter queues for there.
    int silences = 0;      ///< Messages to it since its last answer.
    bool visited = false;  ///< By the tuned search.
    bool seemed_light = false;
    bool is_away = false;                 ///< It has been out of reach since the hunter last asked it.
    std::optional<Seconds> lent_until{};  ///< What it was told in answer to that statement.

    bool lends() const { return holding.loan == Holding::Loan::kGranted; }
    int within_reach() const { return std::max(holding.cores, holding.idle); }
    int lent() const { return lends() ? within_reach() : 0; }
  };
  struct Question {
    Kind kind;
    NodeId node;
    int cores;  ///< 0 once answered or given up.
    Seconds deadline;
  };
  struct RankedLead {
    Lead lead;
    double remoteness;
    int order;

    /// The nearest to a light node comes first, then the nearest to what the hunt holds, then the newest.
    bool operator<(const RankedLead& other) const {
      return std::tie(other.lead.proximity, other.remoteness, order) <
             std::tie(lead.proximity, remoteness, other.order);
    }
  };

  // hunt_strategies.cpp: whom to ask.
  void spawn_h_nodes(Port& port);
  void follow_leads(Port& port, HandOver& hand_over);
  std::optional<Lead> next_lead(const Port& port);
  std::optional<Lead> next_probe(const Port& port);
  void add_lead(Lead lead);
  void add_anchor(NodeId node);
  void rank_leads(const Port& port);
  void claim_in_turn(Port& port);
  NodeId draw_node(const Port& port) const;
  void claim_at_random(Port& port);
  void sample_batch(Port& port);
  void send_work(Port& port);

  // hunt.cpp: what was asked and answered.
  Contact& contact(NodeId node);
  int unasked() const { return need_ - held_ - asked_; }
  int nodes_for(int cores) const { return (cores + per_node_ - 1) / per_node_; }
  Message message(Kind kind, int cores, std::uint32_t ticket = 0) const;
  void ask(Port& port, Kind kind, NodeId node, int cores);
  int close(std::uint32_t ticket);
  void set_claim(Contact& node, int cores);
  void set_holding(Contact& node, const Holding& holding);
  void write_off(Contact& node) { set_holding(node, {node.holding.node, node.holding.serial}); }
  int nodes_in_reach(const Port& port) const { return port.world().nodes_in_reach(port.self(), class_); }
  void believe(Port& port, Contact& node, const Message& statement);
  void give_up_late_questions(Port& port);
  void renew(Port& port);
  std::vector<std::size_t> contacts_by_free_time() const;

  Request request_;
  ClassId class_;
  NodeId first_node_;
  int node_count_;
  int need_;
  int per_node_;
  int held_ = 0;
  int within_reach_ = 0;  ///< Held or idle cores,
  int lent_ = 0;          ///< and the part of them that it has lent.
  int asked_ = 0;         ///< Cores in open questions.
  int open_ = 0;          ///< Open questions.
  int claimed_ = 0;       ///< Over all contacts.
  int far_behind_ = 0;    ///< The nodes that have said so.
  bool claiming_ = false;
  int claim_offset_ = 0;
  int claims_sent_ = 0;
  int leads_seen_ = 0;
  int false_leads_ = 0;  ///< Nodes that were said to be light, and refused.
  int probes_sent_ = 0;
  Seconds began_;
  Seconds last_gain_;
  Seconds renew_at_ = kNever;
  Seconds refresh_at_ = -kNever;     ///< When it renews even if it has nothing to lose.
  std::optional<Seconds> work_due_;  ///< Plain gradient model: when the moving work counts as lost.
  std::pmr::vector<Contact> contacts_;
  std::pmr::unordered_map<NodeId, std::size_t> contact_index_;
  std::pmr::vector<Question> questions_;  ///< By ticket, from 1.
  std::size_t oldest_open_ = 0;
  std::pmr::vector<RankedLead> leads_;
  std::pmr::vector<NodeId> anchors_;  ///< Some of the nodes that it holds. It looks for more near them.
  std::size_t ranked_leads_ = 0;      ///< The first so many form a heap,
  std::size_t ranked_anchors_ = 0;    ///< by their distance from so many anchors.
};

/// The paper's hunter, for one job, or for the like jobs of an array, one after another.
class Hunt {
 public:
  Hunt(Port& port, HandOver& hand_over, const Quarry& quarry);

  void add_job() { ++jobs_; }
  /// True when the last job has been launched, which ends the hunt.
  bool receive(Port& port, HandOver& hand_over, const Message& message);
  void run(Port& port, HandOver& hand_over);
  void follow_routes(Port& port, HandOver& hand_over);
  void give_up(Port& port);

 private:
  bool try_launch(Port& port);
  void review_loans(Port& port);

  HuntId id_;
  int jobs_ = 1;
  Seconds lend_at_ = kNever;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::vector<ClassHunt> classes_;
};

}  // namespace egret::gradient
