#pragma once

#include "models/policies/policy_context.hpp"

namespace egret::agent {

/// Which job goes next, in which size a job runs, which running job is resized, and which is saved.
enum class Question : std::uint8_t { kJob, kSize, kResize, kSave };
inline const std::vector<std::string> kQuestionNames{"job", "size", "resize", "save"};

/// What an agent is asked.
struct Role {
  std::size_t window = 0;        ///< The most options of a question.
  std::set<Question> decides{};  ///< Beside the next job.

  /// An unknown name is an InputError.
  static Role of(std::size_t window, const std::vector<std::string>& decides);
  std::size_t observation_size() const;
};

struct Choice {
  std::size_t count = 0;           ///< Of its options. The first is what EASY would do.
  std::vector<float> observation;  ///< Numbers in [0, 1], from requests alone. examples/README.md lists them.
  Question question = Question::kJob;
};

/// Returns a position below the choice's count.
using Chooser = std::function<std::size_t(const Choice&)>;

/// EASY's backfilling around what an agent chooses.
std::unique_ptr<Policy> make_policy(PolicyContext& context, const Role& role, Chooser choose);

}  // namespace egret::agent
