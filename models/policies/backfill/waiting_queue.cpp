#include "models/policies/backfill/waiting_queue.hpp"

#include <tuple>
#include <utility>

namespace egret {
namespace {

using TreeNode = CohortTree::Node;

RankedJob rank_of(const TreeNode* node, Order order) {
  return {node->scores[order], node->first, const_cast<TreeNode*>(node)};
}

/// As good as random, and the same in every run.
std::uint64_t height_of(const TreeNode& node) {
  const std::uint64_t spread = (node.born + 1) * 0x9e37'79b9'7f4a'7c15;
  return (spread ^ spread >> 32) * 0xbf58'476d'1ce4'e5b9;
}

std::size_t side_of(const TreeNode& node, const TreeNode& root) {
  return std::pair(node.time, node.born) < std::pair(root.time, root.born) ? 0 : 1;
}

TreeNode* summarized(TreeNode* node) {
  node->has_changed = true;
  for (const Order order : {kQueueOrder, kBackfillOrder}) {
    const TreeNode* first = node;
    for (const TreeNode* child : node->children) {
      if (child != nullptr && rank_of(first, order) < rank_of(child->first_below[order], order))
        first = child->first_below[order];
    }
    node->first_below[order] = first;
  }
  return node;
}

constexpr std::size_t kFewestEntriesDropped = 64;

/// Of a request, or of a group's key. The order among shapes decides nothing.
template <class Job>
auto room_needed(const Job& job) {
  return std::tuple(job.cores, job.memory_per_core, job.allowed_classes, reinterpret_cast<std::uintptr_t>(job.shape));
}

}  // namespace

CohortTree::Node* CohortTree::insert(Node* root, Node& node) {
  if (root == nullptr) return summarized(&node);
  const std::size_t side = side_of(node, *root);
  Node* const child = root->children[side] = insert(root->children[side], node);
  if (height_of(*child) <= height_of(*root)) return summarized(root);
  root->children[side] = child->children[1 - side];
  child->children[1 - side] = summarized(root);
  return summarized(child);
}

CohortTree::Node* CohortTree::join(Node* left, Node* right) {
  if (left == nullptr || right == nullptr) return left == nullptr ? right : left;
  if (height_of(*left) > height_of(*right)) {
    left->children[1] = join(left->children[1], right);
    return summarized(left);
  }
  right->children[0] = join(left, right->children[0]);
  return summarized(right);
}

CohortTree::Node* CohortTree::erase(Node* root, const Node& node) {
  if (root == &node) return join(root->children[0], root->children[1]);
  Node*& child = root->children[side_of(node, *root)];
  child = erase(child, node);
  return summarized(root);
}

void CohortTree::update(Node* root, const Node& node) {
  if (root != &node) update(root->children[side_of(node, *root)], node);
  summarized(root);
}

RankedJob CohortTree::first(Order order, Seconds ceiling) const {
  if (root_ != nullptr && root_->first_below[order]->time < ceiling) return rank_of(root_->first_below[order], order);
  const Node* best = nullptr;
  const auto consider = [&](const Node* node) {
    if (best == nullptr || rank_of(best, order) < rank_of(node, order)) best = node;
  };
  for (const Node* node = root_; node != nullptr; node = node->children[node->time < ceiling ? 1 : 0]) {
    if (node->time >= ceiling) continue;
    consider(node);
    if (const Node* left = node->children[0]) consider(left->first_below[order]);
  }
  return best != nullptr ? rank_of(best, order) : RankedJob();
}

template <class Job>
[[gnu::always_inline]] inline std::vector<WaitingQueue::Key>::iterator WaitingQueue::place_of(const Job& job) {
  const auto as_wide = first_not(index_, [&](const Key& key) { return key.cores < job.cores; });
  const auto is_before = [&](const Key& key) { return room_needed(key) < room_needed(job); };
  if (as_wide == index_.end() || !is_before(*as_wide)) return as_wide;
  return std::partition_point(as_wide, index_.end(), is_before);
}

WaitingQueue::Group& WaitingQueue::group_for(const JobRequest& job, const Cluster& cluster) {
  const auto key = place_of(job);
  if (key != index_.end() && room_needed(*key) == room_needed(job)) return *key->group;
  Key& emptied = emptied_[job.cores % emptied_.size()];
  Group* group = std::exchange(emptied.group, nullptr);
  if (group == nullptr || room_needed(emptied) != room_needed(job)) {
    if (group == nullptr) group = &groups_.take();
    group->demand = Demand(job, cluster, class_order_);
    group->allowed_classes = job.allowed_classes;
  }
  index_.insert(key, {job.cores, job.memory_per_core, job.allowed_classes, job.shape, group});
  return *group;
}

bool WaitingQueue::belongs(const JobRequest& job, const Forecast& forecast, const Cohort& cohort) const {
  const JobRequest& other = *cohort.oldest;
  if (job.limit != other.limit || job.priority != other.priority || job.takes_trials != other.takes_trials ||
      job.pool != other.pool || job.submit < this->job(cohort.last).submit)
    return false;
  if (!by_user_) return forecast.whole == cohort.estimate && forecast.trial == cohort.trial;
  return job.user == other.user && job.executable == other.executable && job.queue == other.queue &&
         job.limit_known == other.limit_known;
}

Cohort& WaitingQueue::push(const JobRequest& job, const Forecast& forecast, Seconds survived,
                           std::optional<Ticket> place, const Cluster& cluster, const void* limits, const Sizes* sizes,
                           const JobRequest* least) {
  const Ticket ticket = place.value_or(first_ticket_ + entries_.size());
  Entry& entry = place ? entries_[ticket - first_ticket_] : entries_.emplace_back();
  oldest_ = std::min<std::size_t>(oldest_, ticket - first_ticket_);
  const Seconds time = by_user_ ? job.limit : forecast.whole.run_time;
  Group& group = group_for(sizes != nullptr ? *least : job, cluster);
  const auto has_same_sizes = [&](const Cohort& cohort) {
    return cohort.sizes == sizes || (cohort.sizes != nullptr && sizes != nullptr && *cohort.sizes == *sizes);
  };

  Cohort* like = nullptr;
  if (merges_) {
    group.cohorts.for_each(time, time, [&](Cohort& cohort) {
      if (like == nullptr && cohort.survived == survived && cohort.limits == limits && cohort.last < ticket &&
          has_same_sizes(cohort) && belongs(job, forecast, cohort))
        like = &cohort;
    });
  }
  if (like != nullptr) {
    entries_[like->last - first_ticket_].follower = ticket;
    entry = {&job, like, ticket};
    like->last = ticket;
    like->estimate = forecast.whole;
    like->trial = forecast.trial;
    ++like->size;
    return *like;
  }
  Member& member = members_.take();
  const std::uint32_t slot = member.group != nullptr ? member.slot : slots_++;
  member = {
      {{&job, ticket, ticket, 1, forecast.whole, 0, group.demand.homes(), &group.demand, survived, forecast.trial},
       time,
       births_++},
      &group,
      all_.size()};
  member.slot = slot;
  member.limits = limits;
  member.sizes = sizes;
  entry = {&job, &member, ticket};
  all_.push_back(&member);
  group.cohorts.insert(member);
  if (by_user_ && job.user) {
    if (*job.user >= of_user_.size()) of_user_.resize(*job.user + 1);
    of_user_[*job.user].cohorts.push_back(&member);
  }
  return member;
}

void WaitingQueue::set_scores(Cohort& cohort, std::array<double, 2> scores) {
  auto& member = static_cast<Member&>(cohort);
  if (member.scores == scores) return;
  member.scores = scores;
  member.group->cohorts.update(member);
}

bool WaitingQueue::pop(Cohort& cohort) {
  auto& member = static_cast<Member&>(cohort);
  Group& group = *member.group;
  const bool has_more = --cohort.size > 0;
  cohort.has_started_any = true;
  entries_[cohort.first - first_ticket_].cohort = nullptr;
  if (has_more) {
    cohort.first = follower(cohort.first);
    cohort.oldest = &job(cohort.first);
    group.cohorts.update(member);
  } else {
    group.cohorts.erase(member);
    if (group.cohorts.empty()) {
      const Demand& demand = group.demand;
      const auto key =
          place_of(Key{demand.cores(), demand.memory_per_core(), group.allowed_classes, demand.shape(), &group});
      const Key older = std::exchange(emptied_[key->cores % emptied_.size()], *key);
      if (older.group != nullptr) groups_.give_back(*older.group);
      index_.erase(key);
    }
    all_.back()->position = member.position;
    all_[member.position] = all_.back();
    all_.pop_back();
    if (by_user_ && cohort.oldest->user) std::erase(of_user_[*cohort.oldest->user].cohorts, &cohort);
    members_.give_back(member);
  }
  while (oldest_ < entries_.size() && entries_[oldest_].cohort == nullptr) ++oldest_;
  while (done_ < oldest_ && !entries_[done_].is_held) ++done_;
  if (done_ > kFewestEntriesDropped + entries_.size() / 2) {
    entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(done_));
    oldest_ -= done_;
    first_ticket_ += std::exchange(done_, 0);
  }
  return has_more;
}

}  // namespace egret
