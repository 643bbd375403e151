// Sums over runs of entries, such as the rows of a sparse product, balanced whatever their lengths.
//
// A run is cut into *segments* of up to 64 entries, and one thread adds each in order. A run that is one
// segment is then done. The others' partial sums are the entries of a further *level*, which is cut in the
// same way. So a run of 200 takes four segments, and then one of four. The order of the additions depends on
// the run's length alone, and so the bits are the same on every device.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <trine/array.hpp>

namespace trine::detail::sparsity {

/// How a level's entries are read. The bits are the same either way.
enum class Walk : std::uint8_t {
  automatic,
  by_segment,  ///< Each point reads its own.
  by_group,    ///< A group of lanes reads neighbouring entries together, as a GPU's memory wants.
};

/// For each of `count` entries, the run that it lies in. `starts` goes from 0 to `count`.
Array owners_of(const Array& starts, std::int64_t count);

class Segments {
 public:
  /// `starts` goes from 0 to `count`, and must never change. It waits for the device.
  Segments(const Array& starts, std::int64_t count, Walk walk);

  /// For each run, the sum of its terms.
  Array sums(const Array& terms) const;
  /// For each run, the sum of `data[k] * x[columns[k]]`, where `x` is a vector or a matrix. Nothing checks
  /// the columns.
  Array products(const Array& data, const Array& columns, const Array& x) const;

  void list_arrays(std::vector<Array>& list) const;

 private:
  struct Level {
    Array starts;  ///< Of the segments.
    /// For each segment its run, or the complement of its place among the partial sums. Without these, the
    /// segments are the runs.
    std::optional<Array> targets;
    /// For each group and then for the end, the first segment and the first entry.
    std::optional<Array> groups;
    std::int64_t partial_count;
  };
  struct Factors {
    Array data;
    Array columns;
  };

  Array add_up(std::optional<Factors> factors, Array x, DType dtype) const;

  std::vector<Level> levels_;
  std::int64_t run_count_;
};

}  // namespace trine::detail::sparsity
