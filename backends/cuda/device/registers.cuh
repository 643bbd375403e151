// Where the interpreter keeps a thread's values, each of which has a lane for every point of its group.
#pragma once

#include "backends/cuda/device/access.cuh"

namespace trine::cuda {

template <class T>
using Values = Pack<T, standard_width>;

/// A type is wide if it has 8 bytes. Another has the low bits of a lane, and the rest do not count.
struct Register {
  u64 lanes[standard_width];

  template <class T>
  __device__ __forceinline__ T get(int lane) const {
    if constexpr (sizeof(T) >= 4) return from_bits<T>(lanes[lane]);
    // The optimiser would narrow every lane ahead of every step, and wait for its load to do so.
    u32 low;
    asm volatile("cvt.u32.u64 %0, %1;" : "=r"(low) : "l"(lanes[lane]));
    return from_bits<T>(low);
  }

  /// Sets each lane to `make(lane)`, which may read only the same lane.
  template <class Make>
  __device__ __forceinline__ void set(const Make& make) {
#pragma unroll
    for (int lane = 0; lane < standard_width; ++lane) lanes[lane] = to_bits(make(lane));
  }

  /// A bit for each lane of a condition.
  __device__ __forceinline__ unsigned truths() const {
    unsigned mask = 0;
#pragma unroll
    for (int lane = 0; lane < standard_width; ++lane) mask |= (get<u8>(lane) != 0 ? 1U : 0U) << lane;
    return mask;
  }

  /// Takes the mask's lanes from the other.
  __device__ __forceinline__ void take(unsigned mask, const Register& other) {
    set([&](int lane) { return has(mask, lane) ? other.lanes[lane] : lanes[lane]; });
  }

  static __device__ __forceinline__ bool has(unsigned mask, int lane) { return (mask >> lane & 1U) != 0; }
};

/// One thread's slots, in memory, since registers cannot be indexed at run time. A slot has two cells of 8
/// bytes, and a wide value takes two slots. Larger cells would tie the lanes to runs of four registers.
struct Slots {
  u64* first;

  __device__ __forceinline__ u64& cell(unsigned slot, int number) const {
    return (first + slot * (2 * block_threads))[number * block_threads];
  }

  __device__ __forceinline__ void read(unsigned slot, bool is_wide, Register& value) const {
    if (is_wide) return value.set([&](int lane) { return cell(slot, lane); });
    const u64 pairs[] = {cell(slot, 0), cell(slot, 1)};
    value.set([&](int lane) { return pairs[lane / 2] >> 32 * (lane % 2); });
  }

  __device__ __forceinline__ void write(unsigned slot, bool is_wide, const Register& value) const {
    if (is_wide) {
#pragma unroll
      for (int lane = 0; lane < standard_width; ++lane) cell(slot, lane) = value.lanes[lane];
    } else {
#pragma unroll
      for (int pair = 0; pair < 2; ++pair)
        cell(slot, pair) = reinterpret<u64>(uint2{value.get<u32>(2 * pair), value.get<u32>(2 * pair + 1)});
    }
  }
};

}  // namespace trine::cuda
