// Reads and writes one thread's group of points. A Layout has kept_rank, reduced_rank, along_reduced and
// ragged, as constants in a compiled kernel and as variables in the interpreter, and a constant spacing.
#pragma once

#include "backends/common/scalar_ops.hpp"
#include "backends/cuda/device/launch.hpp"

namespace trine::cuda {

using namespace scalar;

/// `count` points from this one on, which lie the layout's spacing apart along the innermost axis.
/// Unless the layout is ragged, they lie in one row.
template <class Index>
struct Group {
  Index kept;
  Index reduced;
  int count;
  bool in_one_row = false;  ///< Whether that is known for a ragged layout too.
};

/// Values that move in accesses of up to 16 bytes.
template <class T, int count>
struct alignas(sizeof(T) * count < 16 ? sizeof(T) * count : 16) Pack {
  T items[count];
};

template <class T, int components, int width>
using Lanes = Pack<Pack<T, components>, width>;

/// The type in which a compiled kernel holds a T. Left narrow, an integer would be masked at every use.
template <class T>
using Held = typename Choice<sizeof(T) < 4, typename Choice<is_signed<T>, i32, u32>::Type, T>::Type;

template <int width, class T, int components>
__device__ __forceinline__ Lanes<Held<T>, components, width> repeated(const Pack<T, components>& element) {
  Lanes<Held<T>, components, width> lanes;
#pragma unroll
  for (auto& lane : lanes.items) {
#pragma unroll
    for (int part = 0; part < components; ++part) lane.items[part] = element.items[part];
  }
  return lanes;
}

/// Narrow item `place` of a word, widened by one instruction into which the optimiser cannot see.
template <class T>
__device__ __forceinline__ Held<T> unpack(u32 word, int place) {
  const unsigned low = place * sizeof(T);
  const unsigned high = low + sizeof(T) - 1;
  const unsigned extension = is_signed<T> ? 8 | high : 4;  // Selects the sign of the top byte, or a zero.
  const unsigned selector = low | (sizeof(T) == 2 ? high : extension) << 4 | extension << 8 | extension << 12;
  Held<T> item;
  asm("prmt.b32 %0, %1, 0, %2;" : "=r"(item) : "r"(word), "r"(selector));
  return item;
}

__constant__ u32 unknown_zero = 0;

/// The same value, which the compiler cannot work out. It would fold the hardware's approximate instructions
/// to other bits than they give.
template <class T>
__device__ __forceinline__ T hidden(T value) {
  return from_bits<T>(to_bits(value) ^ unknown_zero);
}

constexpr u32 each_byte = 0x01010101;

__device__ __forceinline__ u32 blend(u32 mask, u32 chosen, u32 other) {
  return (chosen & mask) | (other & ~mask);
}

template <int count>
__device__ __forceinline__ u32 sum_of_bytes(const u32 (&quads)[count]) {
  u32 sum = 0;
#pragma unroll
  for (const u32 quad : quads) sum = __dp4a(quad, each_byte, sum);
  return sum;
}

/// One operand's words.
template <class Index, class Layout>
struct Operand {
  const Layout& layout;
  const u64* extents;
  const u64* words;

  __device__ __forceinline__ Operand(const Layout& shape, const u64* arguments, int number)
      : layout(shape), extents(arguments), words(arguments + rank() + number * (1 + rank())) {}

  __device__ __forceinline__ int rank() const { return layout.kept_rank + layout.reduced_rank; }
  __device__ __forceinline__ Index stride(int axis) const { return static_cast<Index>(words[1 + axis]); }

  template <class Element>
  __device__ __forceinline__ Element* data() const {
    Element* address = reinterpret_cast<Element*>(words[0]);
#ifdef TRINE_BUNDLE
    // Here NVRTC 13.0 rejects its own code for the assumption, and never ends with
    // `__cvta_global_to_generic`. The assembler learns as much from this.
    asm("cvta.global.u64 %0, %0;" : "+l"(address));
#else
    __builtin_assume(__isGlobal(address));
#endif
    return address;
  }

  __device__ __forceinline__ Index offset_along(int first_axis, int axes, Index point) const {
    if (axes == 0) return 0;
    Index offset = 0;
    Word<Index> rest = point;
    for (int axis = first_axis + axes - 1; axis > first_axis; --axis) {
      const auto extent = static_cast<Word<Index>>(extents[axis]);
      const auto outer = rest / extent;
      offset += static_cast<Index>(rest - outer * extent) * stride(axis);
      rest = outer;
    }
    return offset + static_cast<Index>(rest) * stride(first_axis);
  }

  __device__ __forceinline__ Index offset(Index kept, Index reduced) const {
    return offset_along(0, layout.kept_rank, kept) +
           offset_along(layout.kept_rank, layout.reduced_rank, reduced);
  }

  template <int axes>
  __device__ __forceinline__ Index offset_at(const Index (&coordinates)[axes]) const {
    Index sum = 0;
#pragma unroll
    for (int axis = 0; axis < axes; ++axis) sum += coordinates[axis] * stride(axis);
    return sum;
  }

  /// Calls `action` with the group. In the usual cases its count is a constant, and if its points lie apart,
  /// one division finds their row. It is the same for every operand.
  template <int width, class Action>
  __device__ __forceinline__ void by_cases(const Group<Index>& group, const Action& action) const {
    if (group.count != width) return action(group);
    if (Layout::spacing > 1 && layout.kept_rank > 1) {
      const auto row = static_cast<Word<Index>>(extents[layout.kept_rank - 1]);
      if (static_cast<Word<Index>>(group.kept) % row + (width - 1) * Layout::spacing < row)
        return action(Group<Index>{group.kept, group.reduced, width, true});
    }
    action(Group<Index>{group.kept, group.reduced, width});
  }

  /// Lanes past the count repeat the last point, so that they compute nothing that a real point does not.
  template <int width>
  __device__ __forceinline__ Pack<Index, width> offsets(const Group<Index>& group) const {
    Pack<Index, width> result;
    const Index first = offset(group.kept, group.reduced);
    const Index step = stride((layout.along_reduced ? rank() : layout.kept_rank) - 1);
#pragma unroll
    for (int lane = 0; lane < width; ++lane) {
      const int ahead = (lane < group.count ? lane : group.count - 1) * Layout::spacing;
      if (lane == 0 || !layout.ragged || group.in_one_row) {
        result.items[lane] = first + ahead * step;
      } else {
        result.items[lane] = layout.along_reduced ? offset(group.kept, group.reduced + ahead)
                                                  : offset(group.kept + ahead, group.reduced);
      }
    }
    return result;
  }

  template <class T, int components, int width>
  __device__ __forceinline__ Lanes<Held<T>, components, width> load(Access access,
                                                                    const Group<Index>& group) const {
    using Element = Pack<T, components>;
    Lanes<Held<T>, components, width> lanes;
    if (access == Access::packed && group.count == width) {
      const Element* first = data<Element>() + offset(group.kept, group.reduced);
      if constexpr (sizeof(T) >= 4) {
        return *reinterpret_cast<const Pack<Element, width>*>(first);
      } else if constexpr (constexpr int per_word = 4 / sizeof(T); width >= per_word) {
        const auto packed = *reinterpret_cast<const Pack<u32, width / per_word>*>(first);
#pragma unroll
        for (int lane = 0; lane < width; ++lane)
          lanes.items[lane] = {{unpack<T>(packed.items[lane / per_word], lane % per_word)}};
        return lanes;
      }
    }
    const Pack<Index, width> places = offsets<width>(group);
#pragma unroll
    for (int lane = 0; lane < width; ++lane) {
      const Element element = data<Element>()[places.items[access == Access::repeated ? 0 : lane]];
#pragma unroll
      for (int part = 0; part < components; ++part) lanes.items[lane].items[part] = element.items[part];
    }
    return lanes;
  }

  /// Packed bytes, four to a word.
  template <int width>
  __device__ __forceinline__ Pack<u32, width / 4> load_quads(const Group<Index>& group) const {
    const u8* first = data<u8>() + offset(group.kept, group.reduced);
    if (group.count == width) return *reinterpret_cast<const Pack<u32, width / 4>*>(first);
    Pack<u32, width / 4> quads{};
#pragma unroll
    for (int lane = 0; lane < width; ++lane)
      quads.items[lane / 4] |= u32{first[lane < group.count ? lane : group.count - 1]} << 8 * (lane % 4);
    return quads;
  }

  template <class T, int components, int width>
  __device__ __forceinline__ void store(Access access, const Group<Index>& group,
                                        const Lanes<T, components, width>& lanes) const {
    using Element = Pack<T, components>;
    if (access == Access::packed && group.count == width) {
      *reinterpret_cast<Pack<Element, width>*>(data<Element>() + offset(group.kept, group.reduced)) = lanes;
      return;
    }
    by_cases<width>(group, [&](const Group<Index>& points) {
      const Pack<Index, width> places = offsets<width>(points);
#pragma unroll
      for (int lane = 0; lane < width; ++lane) {
        if (lane < points.count) data<Element>()[places.items[lane]] = lanes.items[lane];
      }
    });
  }
};

/// A thread's failed check, kept until the kernel ends: a branch at each check would stop loads from
/// overlapping.
struct Fault {
  unsigned site = 0;
  u64 value = 0;

  template <class T>
  __device__ __forceinline__ i64 check(T index, i64 extent, unsigned check_site) {
    const u64 wrapped = wrapped_index(index, extent);
    const bool in_range = wrapped < static_cast<u64>(extent);
    site = in_range ? site : check_site + 1;
    value = in_range ? value : static_cast<u64>(index);
    return in_range ? static_cast<i64>(wrapped) : 0;
  }

  template <class T>
  __device__ __forceinline__ void fail(unsigned check_site, T given) {
    site = check_site + 1;
    value = static_cast<u64>(given);
  }

  __device__ __forceinline__ void report(u64* record) const {
    if (site != 0 && atomicCAS(record, 0ULL, static_cast<u64>(site)) == 0) record[1] = value;
  }
};

}  // namespace trine::cuda
