#pragma once

#include <span>
#include <vector>

#include "models/neurofuzzy/architecture.hpp"

namespace egret::neurofuzzy {

/// The second layer: rule r fires with the strength beta_r = T_i(S(w_ri, mu_i)).
///
/// Under the product a full grid's strengths are the Kronecker product of the inputs' degrees, which costs two
/// multiplications a rule, however many inputs there are. Other rules are folded one by one.
class RuleLayer {
 public:
  explicit RuleLayer(const Architecture& architecture);

  /// Takes the membership of every term.
  void fire(std::span<const double> memberships);
  /// As of the last fire().
  std::span<const double> strengths() const { return std::span(products_).last(rule_count_); }
  /// After fire(), turns an error's derivatives by the strengths, which it uses up, into those by the memberships.
  void propagate_back(std::span<const double> memberships, std::span<double> by_strength,
                      std::span<double> by_membership) const;

 private:
  struct TermUse {
    int term;
    double weight;
  };

  /// One input's step in the Kronecker product.
  struct Factor {
    int first_term;
    int terms;
    double weight;
    int offset;  ///< In products_, of the product of the factors before it.
    int size;    ///< Of that product.
  };

  double degree(TermUse use, std::span<const double> memberships) const {
    return s_norm(norms_, use.weight, memberships[use.term]);
  }
  void fire_grid(std::span<const double> memberships);
  void propagate_grid(std::span<const double> memberships, std::span<double> by_strength,
                      std::span<double> by_membership) const;
  void propagate_rule(const std::vector<TermUse>& rule, std::span<const double> memberships, double by_strength,
                      std::span<double> by_membership) const;

  Norms norms_;
  int rule_count_;
  std::vector<Factor> factors_;
  std::vector<std::vector<TermUse>> rules_;  ///< Empty when there are factors.
  std::vector<double> products_;             ///< The partial Kronecker products, if any, and then the strengths.
};

}  // namespace egret::neurofuzzy
