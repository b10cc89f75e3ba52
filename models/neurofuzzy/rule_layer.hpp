#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace egret::neurofuzzy {

/// A T-norm ("and") with its dual S-norm ("or").
enum class Norms : std::uint8_t {
  kProduct,      ///< T = xy, S = x + y - xy
  kMinimum,      ///< T = min(x, y), S = max(x, y)
  kLukasiewicz,  ///< T = max(0, x + y - 1), S = min(1, x + y)
};

constexpr double t_norm(Norms norms, double x, double y) {
  if (norms == Norms::kProduct) return x * y;
  return norms == Norms::kMinimum ? std::min(x, y) : std::max(0.0, x + y - 1);
}

constexpr double s_norm(Norms norms, double x, double y) {
  if (norms == Norms::kProduct) return x + y - x * y;
  return norms == Norms::kMinimum ? std::max(x, y) : std::min(1.0, x + y);
}

struct Slopes {
  double by_x;
  double by_y;
};

/// The partial derivatives of T(x, y). Where the minimum has a tie, y takes it all.
constexpr Slopes t_norm_slopes(Norms norms, double x, double y) {
  if (norms == Norms::kProduct) return {y, x};
  if (norms == Norms::kMinimum) return x < y ? Slopes{1, 0} : Slopes{0, 1};
  return x + y > 1 ? Slopes{1, 1} : Slopes{0, 0};
}

/// The derivative of S(weight, membership) by the membership.
constexpr double s_norm_slope(Norms norms, double weight, double membership) {
  if (norms == Norms::kProduct) return 1 - weight;
  return (norms == Norms::kMinimum ? membership >= weight : weight + membership <= 1) ? 1 : 0;
}

/// A linguistic variable.
struct Input {
  std::string name;
  std::vector<std::string> terms{"low", "high"};
  double weight = 0;  ///< The weight of its conditions, where a rule gives none.
};

/// "input is term". It holds to the degree S(weight, membership): weight 0 is the plain membership, 1 always holds.
struct Condition {
  int input;
  int term;
  double weight = 0;
};

/// The IF part of a rule: conditions joined by the T-norm. With none it always holds.
using Premise = std::vector<Condition>;

/// All of a classifier that training leaves alone.
struct Architecture {
  static constexpr int kMaxInputs = 64;
  static constexpr int kMaxTerms = 16;
  static constexpr int kMaxOutputs = 64;
  static constexpr int kMaxRules = 16384;

  std::vector<Input> inputs;
  std::vector<std::string> outputs;
  Norms norms = Norms::kProduct;
  /// Scales each input's memberships to a sum of 1, so that an unknown input averages its rules instead of adding them.
  bool normalize = false;
  /// Empty: the full grid, with one rule for each combination of terms, the last input's changing fastest.
  std::vector<Premise> listed_rules{};

  bool is_grid() const { return listed_rules.empty(); }
  int input_count() const { return static_cast<int>(inputs.size()); }
  int output_count() const { return static_cast<int>(outputs.size()); }
  int term_count(int input) const { return static_cast<int>(inputs[input].terms.size()); }
  int rule_count() const;
  Premise premise(int rule) const;
  /// Terms are numbered input after input. Gives each input's first, and then the number of terms.
  std::vector<int> first_terms() const;
};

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
  void propagate_rule(const std::vector<TermUse>& rule, std::span<const double> memberships, double by_strength,
                      std::span<double> by_membership) const;

  Norms norms_;
  int rule_count_;
  std::vector<Factor> factors_;
  std::vector<std::vector<TermUse>> rules_;  ///< Empty when there are factors.
  std::vector<double> products_;             ///< The partial Kronecker products, if any, and then the strengths.
};

}  // namespace egret::neurofuzzy
