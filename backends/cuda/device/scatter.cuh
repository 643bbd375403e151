// Atomic updates of one component, for the scatters of both tiers.
#pragma once

#include "backends/common/scalar_ops.hpp"

namespace trine::cuda {

using namespace scalar;

/// A narrow type is swapped within its 4-byte word; blocks are allocated in whole words.
template <class T>
__device__ __forceinline__ T update_by_swapping(unsigned update, T* address, T value) {
  const auto skew = static_cast<unsigned>(reinterpret_cast<u64>(address) % sizeof(Word<T>));
  auto* word = reinterpret_cast<Word<T>*>(reinterpret_cast<char*>(address) - skew);
  const unsigned shift = 8 * skew;
  const Word<T> mask = ~Word<T>{0} >> (8 * (sizeof(Word<T>) - sizeof(T))) << shift;
  Word<T> seen = *static_cast<volatile Word<T>*>(word);
  for (Word<T> expected = ~seen; seen != expected;) {
    expected = seen;
    const Word<T> bits = to_bits(updated(update, from_bits<T>(expected >> shift), value)) << shift;
    const Word<T> wanted = (expected & ~mask) | (bits & mask);
    if (wanted != expected) seen = atomicCAS(word, expected, wanted);
  }
  return from_bits<T>(seen >> shift);
}

/// Gives what the component held, except for a store.
template <class T>
__device__ __forceinline__ T scatter(unsigned update, T* address, T value) {
  if (update == TRINE_UPDATE_STORE) return *address = value;
  if constexpr (sizeof(T) >= 4) {
    // The hardware's float32 addition flushes subnormals, which only a tiny addend can meet or make.
    const bool exact = sizeof(T) == 8 || !is_floating<T> || scalar::abs(static_cast<f32>(value)) >= 0x1p-100F;
    using Sum = typename Choice<is_floating<T>, T, Word<T>>::Type;
    if (update == TRINE_UPDATE_ADD && exact)
      return static_cast<T>(atomicAdd(reinterpret_cast<Sum*>(address), static_cast<Sum>(value)));
    if (update == TRINE_UPDATE_EXCHANGE)
      return from_bits<T>(atomicExch(reinterpret_cast<Word<T>*>(address), to_bits(value)));
    if constexpr (!is_floating<T>) {
      if (update == TRINE_UPDATE_MINIMUM) return atomicMin(address, value);
      if (update == TRINE_UPDATE_MAXIMUM) return atomicMax(address, value);
    }
  }
  return update_by_swapping(update, address, value);
}

/// A block's own copy of a table that is only added to, in shared memory.
template <class T>
struct Tally {
  /// What adding leaves without effect: for a float, -0.
  static constexpr Word<T> nothing = is_floating<T> ? Word<T>{1} << (8 * sizeof(T) - 1) : 0;
  Word<T>* cells;
  int count;  ///< 0 if there is no room for the copies.
  T* table;

  /// Takes the next cells of the block's dynamic shared memory.
  __device__ __forceinline__ void start(int& cells_taken, u64 length, T* data) {
    extern __shared__ u64 tally_room[];
    unsigned room_bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(room_bytes));
    cells = reinterpret_cast<Word<T>*>(tally_room + cells_taken);
    count = room_bytes != 0 ? static_cast<int>(length) : 0;
    table = data;
    cells_taken += count;
    for (int i = threadIdx.x; i < count; i += blockDim.x) cells[i] = nothing;
    __syncthreads();
  }

  __device__ __forceinline__ void add(i64 place, T value) const {
    if (count == 0) {
      scatter(TRINE_UPDATE_ADD, table + place, value);
    } else if constexpr (is_floating<T> || sizeof(T) == 4) {
      scatter(TRINE_UPDATE_ADD, reinterpret_cast<T*>(cells + place), value);
    } else {
      // Shared memory adds only 32 bits at once.
      auto* halves = reinterpret_cast<u32*>(cells + place);
      const auto low = static_cast<u32>(value);
      const u32 high = static_cast<u32>(to_bits(value) >> 32U) + (atomicAdd(halves, low) > ~low ? 1 : 0);
      if (high != 0) atomicAdd(halves + 1, high);
    }
  }

  /// For a cell that is sure to stay below 2^32, so that no thread need wait to see whether it carries.
  __device__ __forceinline__ void add_few(i64 place, T value) const {
    count == 0 ? add(place, value)
               : static_cast<void>(atomicAdd(reinterpret_cast<u32*>(cells + place), static_cast<u32>(value)));
  }

  __device__ __forceinline__ void finish() const {
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += blockDim.x) {
      if (cells[i] != nothing) scatter(TRINE_UPDATE_ADD, table + i, from_bits<T>(cells[i]));
    }
  }
};

}  // namespace trine::cuda
