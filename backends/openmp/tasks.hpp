// Cuts a launch into tasks that threads can take in any grouping. A launch has one or two phases, and all
// tasks of the first must end before the second begins.
//
// The cuts of a reduction, and so its bits, depend only on the number of results, the number of points in
// each, and whether it reduces the innermost axis. No cut depends on an address or a scalar, so the tasks of
// one launch serve for the next with its program, extents and strides.
#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>

#include "backends/openmp/launch.hpp"
#include "backends/openmp/product_sum.hpp"
#include "backends/openmp/sweep.hpp"

namespace trine::openmp {

/// Tasks, or points, from `first` to below `end`.
struct Range {
  std::int64_t first;
  std::int64_t end;
};

struct Phase {
  std::int64_t tasks;
  std::int64_t points;  ///< That they cover in all.

  /// One of `shares` nearly equal ranges of the tasks.
  Range share(std::int64_t index, std::int64_t shares) const {
    return {tasks * index / shares, tasks * (index + 1) / shares};
  }
};

class MapTasks {
 public:
  explicit MapTasks(const Launch& launch);

  Phase phase() const { return phase_; }
  void run(const Launch& launch, Range tasks, const ThreadArguments& arguments, Arena arena) const;

  std::int64_t results_in_a_task() const { return task_length_; }

  void run_points(const Launch& launch, Sweep& sweep, Range points) const;

 private:
  int task_length_ = chunk_lanes;
  Phase phase_;
};

/// Each tile covers `rows` reduced points of `width` results. A band is the tiles of the same results. A long
/// band is split, and the second phase merges the states of its splits in order.
class ReductionTasks {
 public:
  explicit ReductionTasks(const Launch& launch);

  int phase_count() const { return splits_ > 1 ? 2 : 1; }
  Phase phase(int number) const {
    return number == 0 ? Phase{bands_ * splits_, size_.kept * size_.reduced}
                       : Phase{bands_, size_.kept * splits_};
  }
  std::size_t saved_bytes() const { return splits_ > 1 ? bands_ * splits_ * state_bytes_ : 0; }
  void run(const Launch& launch, int phase, Range tasks, const ThreadArguments& arguments, char* saved,
           Arena arena) const;

  /// If it has one phase.
  std::int64_t results_in_a_task() const { return width_; }

  /// Whether a thread may take any of the results, whole, and give them the bits that `run` would.
  bool goes_row_by_row() const { return along_rows_ && splits_ == 1; }
  /// For bands that are not split.
  void run_bands(const Launch& launch, Sweep& sweep, Tile& results, Range bands) const;

 private:
  void move_to_band(Tile& results, std::int64_t band) const;
  /// Leaves `results` at the band.
  void reduce_split(const Launch& launch, Sweep& sweep, Tile& results, std::int64_t band,
                    std::int64_t split) const;
  void merge_splits(Range bands, TileInterpreter& interpreter, Tile& results, const char* saved) const;

  support::DomainSize size_;
  bool along_rows_;
  bool absorbs_;
  int width_;
  int rows_;
  ProductSum products_;
  std::int64_t bands_;
  std::int64_t split_length_;  ///< In reduced points.
  std::int64_t splits_ = 1;
  std::int64_t state_bytes_;  ///< Of one split, saved.
};

/// Those of either kind.
class Tasks {
 public:
  explicit Tasks(const Launch& launch)
      : kind_(launch.reduces() ? Kind(ReductionTasks(launch)) : Kind(MapTasks(launch))) {}

  int phase_count() const { return reduces() ? reduction().phase_count() : 1; }
  Phase phase(int number) const { return reduces() ? reduction().phase(number) : map().phase(); }
  /// If it has one phase.
  std::int64_t results_in_a_task() const {
    return reduces() ? reduction().results_in_a_task() : map().results_in_a_task();
  }
  /// What the first phase leaves for the second. All threads pass the same memory for that to `run`.
  std::size_t saved_bytes() const {
    return reduces() ? Arena::bytes_for<char>(reduction().saved_bytes()) : 0;
  }

  void run(const Launch& launch, int phase, Range tasks, const ThreadArguments& arguments, char* saved,
           Arena arena) const {
    reduces() ? reduction().run(launch, phase, tasks, arguments, saved, arena)
              : map().run(launch, tasks, arguments, arena);
  }

 private:
  using Kind = std::variant<MapTasks, ReductionTasks>;

  bool reduces() const { return std::holds_alternative<ReductionTasks>(kind_); }
  const MapTasks& map() const { return std::get<MapTasks>(kind_); }
  const ReductionTasks& reduction() const { return std::get<ReductionTasks>(kind_); }

  Kind kind_;
};

}  // namespace trine::openmp
