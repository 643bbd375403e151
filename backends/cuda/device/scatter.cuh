// Atomic updates of one component, for the scatters of both tiers.
#pragma once

#include "backends/common/scalar_ops.hpp"

namespace trine::cuda {

using namespace scalar;

/// A narrow type is swapped within its 4-byte word; blocks are allocated in whole words.
template <class T, class Update>
__device__ __forceinline__ void update_by_swapping(T* address, const Update& update) {
  const auto skew = static_cast<unsigned>(reinterpret_cast<u64>(address) % sizeof(Word<T>));
  auto* word = reinterpret_cast<Word<T>*>(reinterpret_cast<char*>(address) - skew);
  const unsigned shift = 8 * skew;
  const Word<T> mask = ~Word<T>{0} >> (8 * (sizeof(Word<T>) - sizeof(T))) << shift;
  Word<T> seen = *static_cast<volatile Word<T>*>(word);
  for (Word<T> expected = ~seen; seen != expected;) {
    expected = seen;
    const Word<T> updated = to_bits(update(from_bits<T>(expected >> shift))) << shift;
    seen = atomicCAS(word, expected, (expected & ~mask) | (updated & mask));
  }
}

template <class T>
__device__ __forceinline__ void scatter(unsigned kind, T* address, T value) {
  if (kind == TRINE_SINK_SCATTER) {
    *address = value;
    return;
  }
  const bool adds = kind == TRINE_SINK_SCATTER_ADD;
  if constexpr (sizeof(T) >= 4) {
    // The hardware's float32 addition flushes subnormals, which only a tiny addend can meet or make.
    const bool exact = sizeof(T) == 8 || !is_floating<T> || scalar::abs(static_cast<f32>(value)) >= 0x1p-100F;
    using Sum = typename Choice<is_floating<T>, T, Word<T>>::Type;
    if (adds && exact)
      return static_cast<void>(atomicAdd(reinterpret_cast<Sum*>(address), static_cast<Sum>(value)));
    if constexpr (!is_floating<T>) {
      if (!adds) return static_cast<void>(atomicMax(address, value));
    }
  }
  update_by_swapping(address, [&](T old) { return adds ? add(old, value) : maximum(old, value); });
}

}  // namespace trine::cuda
