// Cuts a launch into tasks that threads can take in any grouping. A launch has one or two phases, and all
// tasks of the first must end before the second begins.
//
// The cuts of a reduction, and so its bits, depend only on the number of results, the number of points in
// each, and whether it reduces the innermost axis.
#pragma once

#include <cstdint>
#include <memory>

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

  static int phase_count() { return 1; }
  Phase phase(int /*number*/) const { return {tasks_, launch_.points}; }
  void run(int phase, Range tasks, const ThreadArguments& arguments, Arena& arena) const;

  std::int64_t results_in_a_task() const { return task_length_; }

  void run_points(Sweep& sweep, Range points) const;

 private:
  const Launch& launch_;
  int task_length_ = chunk_lanes;
  std::int64_t tasks_;
};

/// Each tile covers `rows` reduced points of `width` results. A band is the tiles of the same results. A long
/// band is split, and the second phase merges the states of its splits in order.
class ReductionTasks {
 public:
  explicit ReductionTasks(const Launch& launch);

  int phase_count() const { return splits_ > 1 ? 2 : 1; }
  Phase phase(int number) const {
    return number == 0 ? Phase{bands_ * splits_, launch_.points} : Phase{bands_, launch_.size.kept * splits_};
  }
  void run(int phase, Range tasks, const ThreadArguments& arguments, Arena& arena) const;

  /// If it has one phase.
  std::int64_t results_in_a_task() const { return width_; }

  /// Whether a thread may take any of the results, whole, and give them the bits that `run` would.
  bool goes_row_by_row() const { return along_rows_ && splits_ == 1; }
  /// For bands that are not split.
  void run_bands(Sweep& sweep, Tile& results, Range bands) const;

 private:
  void move_to_band(Tile& results, std::int64_t band) const;
  std::int64_t saved_bytes() const {
    return std::int64_t{8} * width_ * launch_.tiles.program.accumulator_count;
  }
  char* saved_state(std::int64_t task) const { return saved_.get() + task * saved_bytes(); }
  /// Leaves `results` at the band.
  void reduce_split(Sweep& sweep, Tile& results, std::int64_t band, std::int64_t split) const;
  void merge_splits(Range bands, const ThreadArguments& arguments, Tile& results, Arena& arena) const;

  const Launch& launch_;
  bool along_rows_;
  bool absorbs_;
  int width_;
  int rows_;
  ProductSum products_;
  std::int64_t bands_;
  std::int64_t split_length_;  ///< In reduced points.
  std::int64_t splits_ = 1;
  std::unique_ptr<char[]> saved_;
};

}  // namespace trine::openmp
