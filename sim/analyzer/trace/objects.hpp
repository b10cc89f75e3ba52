#pragma once

#include <deque>

#include "sim/analyzer/ir/module.hpp"
#include "sim/analyzer/symbolic/symbols.hpp"

namespace egret::analyzer {

using ObjectId = std::size_t;

enum class Origin {
  kVariable,
  kAllocation,
  kElements,  ///< The elements of the containers in `owner`.
  kRows,      ///< The allocations that `owner` points at, each from one place only.
  kOneOf,     ///< One of `targets`.
  kUnknown,   ///< Any exposed object that is not younger than it.
  kReach,     ///< All that is within `reach`.
  kOutside,   ///< Files, clocks and other processes.
};

/// Memory that a pointer points into. Offsets can be compared within an object.
struct Object {
  Origin origin = Origin::kUnknown;
  Time birth = 0;  ///< Since when it is the same memory.
  const Variable* variable = nullptr;
  std::optional<Polynomial> bytes{};
  std::optional<ObjectId> owner{};  ///< For an allocation, the table that holds it as a row.
  std::vector<ObjectId> targets{};
  bool rotates = false;  ///< It differs from the other rotating objects of the same birth, as swapped buffers do.
  Reach reach = Reach::kArguments;
};

/// A part of an object, coarse enough to stay the same from one iteration to the next.
struct Region {
  ObjectId object = 0;
  Kind kind = Kind::kBytes;
  std::optional<std::pair<std::int64_t, std::int64_t>> range{};  ///< Offset and size in bytes. Nothing: anywhere.

  auto operator<=>(const Region&) const = default;
};

/// The objects of one walk, and which of them may be the same.
class Objects {
 public:
  Objects();

  const Object& operator[](ObjectId id) const { return objects_[id]; }
  ObjectId add(Object object);
  static ObjectId within(Reach reach) { return static_cast<ObjectId>(reach); }
  static ObjectId outside() { return within(Reach::kArguments); }
  /// The kElements or the kRows of `owner`. Rows are those that it has held since `version`.
  ObjectId owned_by(ObjectId owner, Origin origin, Time version = 0);
  /// What a pointer of this value points at, when nothing is known of it.
  ObjectId unknown(const Polynomial& pointer, Time birth);
  ObjectId one_of(const std::vector<ObjectId>& choices, Time birth, bool rotates);

  /// Notes that `table` holds the only pointer in memory to `allocation`.
  void adopt(ObjectId table, ObjectId allocation);
  /// Notes that `table` may hold other pointers than its rows. A write that causes this is said to tangle.
  void tangle(ObjectId table, Time now) { tangled_[table] = now; }
  /// Whether the pointers in `table` all lead to different allocations.
  bool has_rows(ObjectId table) const;

  /// Rotating objects born since `since` are compared across iterations, where they may have changed places.
  bool may_alias(ObjectId first, ObjectId second, Time since = kNever) const;
  bool may_overlap(const Region& first, const Region& second, Time since = kNever) const;
  /// Whether `inner` is the elements of a container that may lie in `outer`, at any depth.
  bool may_contain(ObjectId outer, ObjectId inner) const;
  /// Objects that stand for this one in every iteration of a loop. None, if it is made anew in each.
  std::vector<ObjectId> across_iterations(ObjectId id, Time loop_start);
  bool is_made_since(ObjectId id, Time time) const;
  /// A variable that no pointer leads to.
  bool is_hidden(ObjectId id) const;

  static constexpr Time kNever = ~Time{0};

 private:
  const Object& root_of(ObjectId id) const;
  bool may_lead_to(const Object& vague, ObjectId id) const;

  std::deque<Object> objects_;
  std::map<std::tuple<Origin, ObjectId, Time>, ObjectId> owned_;
  std::map<Polynomial, ObjectId> unknown_;
  std::set<ObjectId> tables_;
  std::map<ObjectId, Time> tangled_;
};

}  // namespace egret::analyzer
