// Finds the points of an interpreted group in the operands. Their coordinates are worked out once for all
// operands: those on the inner axis stay in registers, and the others go to the slots after the values'.
#pragma once

#include "backends/cuda/device/bytecode.hpp"
#include "backends/cuda/device/registers.cuh"

namespace trine::cuda {

/// Lanes past the count repeat the last point, so that they compute nothing that a real point does not.
template <class Index, int spacing>
class Points {
 public:
  __device__ __forceinline__ Points(const Interpretation& launch, Slots slots)
      : code_(launch.code), words_(launch.arguments.words), slots_(slots) {}

  __device__ __forceinline__ void move_to(const Group<Index>& group) {
    count_ = group.count;
    // A map has no reduced axes, and each of its groups is new.
    if (spacing > 1) return locate(0, code_.kept_rank, 0, group.kept, true);
    const bool along_reduced = code_.along_reduced;
    if (group.kept != kept_)
      locate(0, code_.kept_rank, along_reduced ? 0 : code_.reduced_rank, group.kept, !along_reduced);
    kept_ = group.kept;
    locate(code_.kept_rank, code_.reduced_rank, along_reduced ? code_.kept_rank : 0, group.reduced,
           along_reduced);
  }

  __device__ __forceinline__ int count() const { return count_; }

  __device__ __forceinline__ Values<Index> offsets(Source operand) const {
    const auto stride = [&](int axis) { return static_cast<Index>(words_[operand.index + 1 + axis]); };
    Values<Index> sums;
    const Index inner_stride = stride(code_.inner_axis);
#pragma unroll
    for (int lane = 0; lane < width; ++lane) sums.items[lane] = inner_.items[lane] * inner_stride;
#pragma unroll 1
    for (int outer = 0; outer < code_.outer_axes; ++outer) {
      Register coordinates;
      slots_.read(slot_of(outer), is_wide, coordinates);
      const Index outer_stride = stride(outer);
#pragma unroll
      for (int lane = 0; lane < width; ++lane)
        sums.items[lane] += coordinates.get<Index>(lane) * outer_stride;
    }
    return sums;
  }

  template <class Offset>
  __device__ __forceinline__ char* address(Source operand, Offset offset) const {
    char* place = reinterpret_cast<char*>(words_[operand.index]) + (operand.component << operand.size_log) +
                  static_cast<i64>(offset) * static_cast<int>(operand.components << operand.size_log);
    __builtin_assume(__isGlobal(place));
    return place;
  }

  template <class Offset>
  __device__ __forceinline__ void load(Source operand, const Values<Offset>& places, bool packed,
                                       Register& value) const {
    visit_element(operand, [&]<class T>(T) {
      if (packed) {
        const Values<T> values = *reinterpret_cast<const Values<T>*>(address(operand, places.items[0]));
        value.set([&](int lane) { return values.items[lane]; });
      } else {
        value.set(
            [&](int lane) { return *reinterpret_cast<const T*>(address(operand, places.items[lane])); });
      }
    });
  }

  __device__ __forceinline__ void load(Source operand, Register& value) const {
    load(operand, offsets(operand), is_packed(operand), value);
  }

  __device__ __forceinline__ void store(Source operand, const Register& value) const {
    const Values<Index> places = offsets(operand);
    visit_element(operand, [&]<class T>(T) {
      Values<T> values;
#pragma unroll
      for (int lane = 0; lane < width; ++lane) values.items[lane] = value.get<T>(lane);
      if (is_packed(operand)) {
        *reinterpret_cast<Values<T>*>(address(operand, places.items[0])) = values;
        return;
      }
#pragma unroll
      for (int lane = 0; lane < width; ++lane) {
        if (lane < count_) *reinterpret_cast<T*>(address(operand, places.items[lane])) = values.items[lane];
      }
    });
  }

 private:
  static constexpr int width = standard_width;
  static constexpr bool is_wide = sizeof(Index) == 8;

  template <class Visit>
  static __device__ __forceinline__ void visit_element(Source operand, const Visit& visit) {
    if (operand.size_log == wide_size_log) return visit(u64{});
    if (operand.size_log == 2) return visit(u32{});
    operand.size_log == 0 ? visit(u8{}) : visit(u16{});
  }

  __device__ __forceinline__ bool is_packed(Source operand) const {
    return spacing == 1 && operand.packed != 0 && count_ == width;
  }

  __device__ __forceinline__ unsigned slot_of(int outer) const {
    return code_.value_slots + outer * (is_wide ? 2 : 1);
  }

  /// For the kept axes or the reduced ones. `first_extent` is among the words, and `first_axis` among the
  /// strides.
  __device__ __forceinline__ void locate(int first_extent, int axes, int first_axis, Index first,
                                         bool lanes_differ) {
    Word<Index> rest[width];
#pragma unroll
    for (int lane = 0; lane < width; ++lane)
      rest[lane] = first + (lanes_differ ? min(lane, count_ - 1) * spacing : 0);
#pragma unroll 1
    for (int axis = first_axis + axes - 1; axis >= first_axis; --axis) {
      Register coordinates;
      coordinates.set([&](int lane) { return rest[lane]; });
      if (axis > first_axis) {
        const auto extent = static_cast<Word<Index>>(words_[first_extent + axis - first_axis]);
#pragma unroll
        for (auto& each : rest) each /= extent;
        coordinates.set([&](int lane) { return coordinates.get<Word<Index>>(lane) - rest[lane] * extent; });
      }
      if (axis == code_.inner_axis) {
#pragma unroll
        for (int lane = 0; lane < width; ++lane) inner_.items[lane] = coordinates.get<Index>(lane);
      } else {
        slots_.write(slot_of(axis), is_wide, coordinates);
      }
    }
  }

  const Bytecode& code_;
  const u64* words_;
  Slots slots_;
  Values<Index> inner_{};
  Index kept_ = -1;  ///< Of the group whose kept coordinates are in place.
  int count_ = 0;
};

}  // namespace trine::cuda
