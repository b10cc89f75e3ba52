#pragma once

#include <cstdint>
#include <optional>

namespace egret {

/// A moldable job gets its size as it starts. A malleable one may also change it as it runs.
enum class Flexibility : std::uint8_t { kRigid, kMoldable, kMalleable };

/// The sizes in which a flexible job can run, in cores, and what each does to its time.
struct Sizes {
  int logged = 1;
  int least = 1;
  int most = 1;
  int step = 1;       ///< The cores on one of its nodes, if it has a node count.
  double serial = 0;  ///< Amdahl's f.
  bool is_malleable = false;
  bool shares_equally = false;  ///< The policy is shown its least size, and the world adds what is left over.

  /// Its time on so many cores, over its logged time.
  double time_factor(int cores) const { return (serial + (1 - serial) / cores) / (serial + (1 - serial) / logged); }
  bool has(int cores) const { return least <= cores && cores <= most && cores % step == 0; }
  int round_down(int cores) const { return cores / step * step; }

  /// The largest size from `low` to `high` that passes the test. Short of `high`, it takes for granted that each
  /// size below one that passes would pass too.
  template <class Test>
  std::optional<int> largest_that(int low, int high, Test test) const {
    if (low > high) return std::nullopt;
    if (test(high)) return high;
    if (low == high || !test(low)) return std::nullopt;
    while (high - low > step) {
      const int middle = round_down((low + high) / 2);
      (test(middle) ? low : high) = middle;
    }
    return low;
  }

  bool operator==(const Sizes&) const = default;
};

}  // namespace egret
