#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/job.hpp"
#include "models/core/json.hpp"
#include "models/fuzzy/value.hpp"

namespace egret::program {

using fuzzy::Interval;

inline constexpr int kMaxCores = 1 << 24;

/// Data that a subprogram needs from an earlier one.
struct Input {
  std::size_t from = 0;  ///< An index into Program::subprograms.
  double bytes = 0;
};

/// The unit of planning.
struct Subprogram {
  std::string name;
  double work = 0;               ///< Flop.
  Seconds core_seconds = 0;      ///< More work, as the time of one core at the reference speed.
  double parallel_share = 0;     ///< Of the work. The rest runs on one core.
  double accelerator_share = 0;  ///< Of the parallel work: what an accelerator can take over.
  double memory = 0;             ///< Bytes, over all of its cores.
  double communication = 0;      ///< Bytes that each node sends to the next, when it runs on several.
  bool distributed = false;      ///< It may be wider than one node, as with MPI.
  int min_cores = 1;
  int max_cores = kMaxCores;
  std::optional<int> cores{};      ///< The width that the user asks for.
  std::optional<Seconds> limit{};  ///< At the reference speed. Without one it is never killed.
  std::vector<Input> inputs{};

  double flops(double reference_speed) const { return work + core_seconds * reference_speed; }
};

/// The paper's five integral characteristics, in its order.
inline constexpr std::array<std::string_view, 5> kCharacteristicNames{"parallelism", "independent_loops", "serial_code",
                                                                      "technologies", "data_dependencies"};
using Characteristics = std::array<Interval, kCharacteristicNames.size()>;

/// Subprograms whose inputs form no cycle.
struct Program {
  std::string name;
  std::vector<Subprogram> subprograms{};
  std::vector<std::string> technologies{};  ///< Of openmp, mpi, threads, cuda, opencl and openacc.
  std::optional<Characteristics> characteristics{};
};

inline constexpr double kMaxWork = 1e24;  ///< Flop.
inline constexpr double kMaxBytes = 1e18;
inline constexpr Seconds kMaxTime = 1e12;

/// Reads a program description. The keys `tiered_form`, `loops` and `analysis` are for people, and are passed over.
Program read_program(const JsonField& description, const std::string& default_name = "program");

/// The description, with its `tiered_form`. Values that equal their defaults are left out.
Json to_json(const Program& program);

/// Finds a file's subprograms by name, and refuses names that are repeated or missing.
class SubprogramNames {
 public:
  const std::string& add(const JsonField& name);
  /// `asker` is the subprogram that refers to it, if any.
  std::size_t find(const std::string& name, const JsonField& where, std::string_view asker = {}) const;

 private:
  std::map<std::string, std::size_t> indices_;
};

/// Refuses a program with no subprograms, or with a cycle, which the message spells out.
void check_graph(const Program& program, const JsonField& where);

}  // namespace egret::program
