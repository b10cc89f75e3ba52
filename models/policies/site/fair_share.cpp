#include "models/policies/site/fair_share.hpp"

#include <chrono>
#include <cmath>
#include <numbers>
#include <utility>

namespace egret::slurm {
namespace {

/// The last at or before `now`, or -kNever. Each is at midnight in UTC, and a week begins on Sunday.
Seconds last_reset(const SchedulerConfig::Priority& config, Seconds now) {
  using enum SchedulerConfig::Reset;
  namespace dates = std::chrono;
  if (config.usage_reset == kNone || config.usage_reset == kNow) return -kNever;
  constexpr Seconds kSecondsInDay = 86'400;
  dates::sys_days day(dates::days(std::llround(std::floor((config.date_of_zero + now) / kSecondsInDay))));
  if (config.usage_reset == kWeekly) day -= dates::weekday(day) - dates::Sunday;
  if (config.usage_reset >= kMonthly) {
    const dates::year_month_day date(day);
    const unsigned months = config.usage_reset == kMonthly ? 1 : config.usage_reset == kQuarterly ? 3 : 12;
    day = date.year() / dates::month((static_cast<unsigned>(date.month()) - 1) / months * months + 1) / 1;
  }
  return static_cast<Seconds>(day.time_since_epoch().count()) * kSecondsInDay - config.date_of_zero;
}

}  // namespace

FairShare::FairShare(const Site& site, Seconds half_life, Seconds now)
    : site_(site),
      config_(site.scheduler.priority),
      half_life_(half_life),
      start_(now),
      places_{{.since = now}},
      accounts_{{"root", 0}, {"", 0}} {
  if (const Account* root = site.find_account("root")) places_[0].usage = root->usage;
  for (const auto& [name, account] : site.accounts) {
    account_id(name);
    for (const auto& [user, member] : account.members) association(user, name, member.partition);
  }
  for (Place& place : places_) place.usage = config_.usage_reset == SchedulerConfig::Reset::kNow ? 0 : place.usage;
  recalculate(now);
}

FairShare::Id FairShare::add(Id parent, std::optional<std::int64_t> shares, bool is_user, double usage) {
  places_[parent].children.push_back(places_.size());
  places_.push_back({.parent = parent, .shares = shares, .is_user = is_user, .usage = usage, .since = start_});
  users_ += is_user ? 1 : 0;
  is_ranked_ = false;
  return places_.size() - 1;
}

/// An account with Fairshare=parent is no level of the tree: its children are its parent's.
FairShare::Id FairShare::account_id(std::string_view name) {
  if (const auto known = accounts_.find(name); known != accounts_.end()) return known->second;
  const Account* const account = site_.find_account(name);
  Id id = account != nullptr ? account_id(account->parent) : add(0, 1, false, 0);
  if (account != nullptr && account->shares) id = add(id, account->shares, false, 0);
  if (account != nullptr) places_[id].usage += account->usage;
  return accounts_[std::string(name)] = id;
}

FairShare::Id FairShare::association(std::string_view user, std::string_view account, std::string_view partition) {
  const Member* const member = site_.find_member(user, account, partition);
  const std::tuple key(user, account, member != nullptr ? std::string_view(member->partition) : std::string_view());
  if (const auto known = members_.find(key); known != members_.end()) return known->second;
  const Id parent = account_id(account);
  const Id id = member != nullptr ? add(parent, member->shares, true, member->usage) : add(parent, 1, true, 0);
  return members_.emplace(key, id).first->second;
}

void FairShare::decay(Place& place, Seconds now) const {
  if (const Seconds reset = last_reset(config_, now); reset > place.since) {
    place.usage = 0;
    place.since = reset;
  }
  const Seconds passed = now - std::exchange(place.since, now);
  if (half_life_ == 0) {
    place.usage += place.rate * passed;
    return;
  }
  const double kept = std::exp2(-passed / half_life_);
  place.usage = place.usage * kept + place.rate * (1 - kept) * half_life_ / std::numbers::ln2;
}

void FairShare::add_rate(Id id, double rate, Seconds now) {
  decay(places_[id], now);
  places_[id].rate = std::max(0.0, places_[id].rate + rate);
}

void FairShare::recalculate(Seconds now) {
  for (Place& place : places_) {
    decay(place, now);
    place.total = place.usage;
  }
  for (Id id = places_.size() - 1; id > 0; --id) places_[places_[id].parent].total += places_[id].total;
  is_ranked_ = false;
}

void FairShare::compute_factors() {
  is_ranked_ = true;
  for (const Place& place : places_) compute_levels(place);
  Ranking ranking{users_, users_};
  if (!config_.is_classic) rank(places_[0].children, false, ranking);
  factors_.clear();
  for (const Place& place : places_) {
    const auto classic = [&] { return std::exp2(-place.effective_usage / place.share / config_.dampening); };
    factors_.push_back(!config_.is_classic ? static_cast<double>(place.rank) / users_
                       : place.share > 0   ? classic()
                                           : 0);
  }
}

void FairShare::compute_levels(const Place& account) {
  double all_shares = 0;
  for (const Id child : account.children) all_shares += static_cast<double>(places_[child].shares.value_or(0));
  for (const Id id : account.children) {
    Place& child = places_[id];
    const double part = !child.shares ? 1 : all_shares > 0 ? static_cast<double>(*child.shares) / all_shares : 0;
    const double used = places_[0].total > 0 ? child.total / places_[0].total : 0;
    child.share = account.share * part;
    child.effective_usage = child.parent == 0 ? used : std::lerp(used, account.effective_usage, part);
    if (child.shares == 0) {
      child.level = 0;
    } else if (!child.shares || child.total == 0) {
      child.level = kNever;
    } else {
      child.level = static_cast<double>(*child.shares) / all_shares / (child.total / account.total);
    }
  }
}

/// Tied users share a rank, tied accounts pool their children, and a user shares it with a tied account's first user.
void FairShare::rank(std::vector<Id> siblings, bool starts_tied, Ranking& ranking) {
  std::ranges::sort(siblings, {}, [&](Id id) { return std::pair(-places_[id].level, !places_[id].is_user); });
  for (std::size_t next = 0; next < siblings.size();) {
    Place& place = places_[siblings[next]];
    const bool is_tied = next == 0 ? starts_tied : places_[siblings[next - 1]].level == place.level;
    if (place.is_user) {
      place.rank = ranking.last = is_tied ? ranking.last : ranking.left;
      --ranking.left;
      ++next;
      continue;
    }
    std::vector<Id> pooled;
    for (; next < siblings.size() && places_[siblings[next]].level == place.level; ++next) {
      std::ranges::copy(places_[siblings[next]].children, std::back_inserter(pooled));
    }
    rank(std::move(pooled), is_tied, ranking);
  }
}

}  // namespace egret::slurm
