#include "models/program/tiered_form.hpp"

#include <algorithm>

namespace egret::program {

std::size_t TieredForm::width() const {
  std::size_t widest = 0;
  for (const auto& tier : tiers) widest = std::max(widest, tier.size());
  return widest;
}

TieredForm tiered_form(const Program& program) {
  const std::size_t count = program.subprograms.size();
  std::vector<std::vector<std::size_t>> successors(count);
  std::vector<std::size_t> missing(count);
  std::vector<std::size_t> tier;
  for (std::size_t i = 0; i < count; ++i) {
    for (const Input& input : program.subprograms[i].inputs) successors[input.from].push_back(i);
    missing[i] = program.subprograms[i].inputs.size();
    if (missing[i] == 0) tier.push_back(i);
  }
  TieredForm form;
  while (!tier.empty()) {
    std::vector<std::size_t> next;
    for (const std::size_t done : tier) {
      for (const std::size_t successor : successors[done]) {
        if (--missing[successor] == 0) next.push_back(successor);
      }
    }
    std::ranges::sort(next);
    form.tiers.push_back(std::move(tier));
    tier = std::move(next);
  }
  return form;
}

std::vector<std::size_t> find_cycle(const Program& program) {
  std::vector<bool> is_stuck(program.subprograms.size(), true);
  for (const auto& tier : tiered_form(program).tiers) {
    for (const std::size_t i : tier) is_stuck[i] = false;
  }
  std::size_t at = std::find(is_stuck.begin(), is_stuck.end(), true) - is_stuck.begin();
  if (at == is_stuck.size()) return {};

  // A stuck subprogram has a stuck predecessor, so walking backwards must come round.
  std::vector<std::size_t> walk;
  std::vector<bool> seen(is_stuck.size());
  while (!seen[at]) {
    seen[at] = true;
    walk.push_back(at);
    at = std::ranges::find_if(program.subprograms[at].inputs, [&](const Input& input) -> bool {
           return is_stuck[input.from];
         })->from;
  }
  walk.erase(walk.begin(), std::ranges::find(walk, at));
  std::reverse(walk.begin() + 1, walk.end());
  return walk;
}

Path critical_path(const Program& program, std::span<const double> weights) {
  std::vector<double> end(weights.size());
  std::vector<std::optional<std::size_t>> before(weights.size());
  std::optional<std::size_t> last;
  for (const auto& tier : tiered_form(program).tiers) {
    for (const std::size_t i : tier) {
      for (const Input& input : program.subprograms[i].inputs) {
        if (!before[i] || end[input.from] > end[*before[i]]) before[i] = input.from;
      }
      end[i] = (before[i] ? end[*before[i]] : 0) + weights[i];
      if (!last || end[i] >= end[*last]) last = i;
    }
  }
  Path path{.subprograms = {}, .length = last ? end[*last] : 0};
  for (; last; last = before[*last]) path.subprograms.push_back(*last);
  std::ranges::reverse(path.subprograms);
  return path;
}

Path critical_path(const Program& program, double reference_speed) {
  std::vector<double> flops;
  flops.reserve(program.subprograms.size());
  for (const Subprogram& subprogram : program.subprograms) flops.push_back(subprogram.flops(reference_speed));
  return critical_path(program, flops);
}

std::vector<double> upward_ranks(const Program& program, std::span<const double> weights, double weight_per_byte) {
  std::vector<double> ranks(weights.begin(), weights.end());
  TieredForm form = tiered_form(program);
  std::ranges::reverse(form.tiers);
  for (const auto& tier : form.tiers) {
    for (const std::size_t i : tier) {
      for (const auto& [from, bytes] : program.subprograms[i].inputs) {
        ranks[from] = std::max(ranks[from], weights[from] + bytes * weight_per_byte + ranks[i]);
      }
    }
  }
  return ranks;
}

}  // namespace egret::program
