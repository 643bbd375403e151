// Subscripts with arrays in them, reduced to offsets: what gathers and scatters share.
#pragma once

#include <optional>
#include <vector>

#include "array/state.hpp"

namespace trine::detail {

/// The int64 offsets, in elements, that `indices` stand for along an axis of this extent and stride.
/// An index out of range gives 0, and an error when the offsets or anything made from them are read.
Array checked_offsets(const Array& indices, std::size_t axis, std::int64_t extent, std::int64_t stride,
                      const char* operation);

/// Whether the subscript is one mask, of the shape of `x`.
bool is_whole_mask(std::vector<Selector>& subscript, const Array& x);

/// Waits for these offsets, and raises their error. It is for an empty result, which could not carry one.
void check_now(const Array& offsets);

/// The elements that a subscript picks. The picks are the axes of the broadcast index arrays.
class Selection {
 public:
  Selection(const Array& x, std::vector<Selector> subscript, const char* operation);

  /// Over the shape of the result, with stride 0 along the picks. It is valid while this object lives.
  const View& origins() const { return origins_; }
  const Array& base() const { return base_; }
  const Shape& picks() const { return picks_; }
  /// The axis of the result at which the picks start.
  std::size_t place() const { return place_; }
  bool may_repeat() const { return may_repeat_; }

  /// For each pick, its offset from the origin.
  Array offsets() const;
  /// For each pick, a number below `slot_count()` that is the same only for the same element.
  Array slots() const;
  std::int64_t slot_count() const;
  /// An array over the picks, seen over the shape of the result.
  View spread(const Array& over_picks) const;

 private:
  struct Indexed {
    Array indices;
    std::size_t axis;        ///< Of the base.
    std::size_t given_axis;  ///< Of the array that the user sees, for errors.
    std::size_t rank = 1;    ///< The axes from there on that the indices count through, as if they were one.
    bool from_mask = false;  ///< Then they are in range.
  };

  std::vector<Index> split(const Array& x, std::vector<Selector>& subscript);
  void add_mask(const Array& x, const Array& mask, std::size_t given_axis, std::size_t axis);
  /// `strides` has an entry for each axis of the base.
  Array sum_of_offsets(const Shape& strides) const;

  const char* operation_;
  Array base_;  ///< With the integers and slices applied.
  std::vector<Indexed> indexed_;
  AxisSet indexed_axes_ = 0;
  View origins_;
  Shape picks_;
  std::size_t place_ = 0;
  bool may_repeat_ = false;
  mutable std::optional<Array> offsets_;  ///< Kept, so that the indices are checked once.
};

/// `assign_at`, under another name in its errors.
void assign_selected(Array x, std::vector<Selector> subscript, Operand values, const char* operation);

/// Updates the picked elements with values of their dtype, which broadcast. Picks may meet in any order.
void scatter(const Selection& selection, trine_update kind, Array values, const char* operation);

}  // namespace trine::detail
