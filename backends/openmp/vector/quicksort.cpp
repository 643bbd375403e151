// A quicksort of bare keys, a vector at a time. Each split moves the keys between their own place and a spare
// one, and a sorting network puts the last few where they belong.
#ifdef __AVX2__
#include <algorithm>
#include <utility>

#include "backends/openmp/vector/key_lanes.hpp"
#include "backends/openmp/vector/routines.hpp"
#include "backends/openmp/vector/sorting_network.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;

constexpr int most_rows = 16;

template <class Key, int rows = most_rows>
void sort_few(const Key* from, Key* to, int64_t count) {
  using Lanes = KeyLanes<Key>;
  if constexpr (rows > 1) {
    if (count <= rows / 2 * Lanes::lanes) return sort_few<Key, rows / 2>(from, to, count);
  }
  typename Lanes::Vector keys[rows];
#pragma GCC unroll 16
  for (int row = 0; row < rows; ++row) {
    const int64_t first = row * Lanes::lanes;
    keys[row] = row < rows / 2 ? Lanes::load(from + first) : Lanes::load_some(from + first, count - first);
  }
  SortingNetwork<Key, rows>::sort(keys);
#pragma GCC unroll 16
  for (int row = 0; row < rows; ++row) {
    const int64_t first = row * Lanes::lanes;
    row < rows / 2 ? Lanes::store(to + first, keys[row])
                   : Lanes::store_some(to + first, keys[row], count - first);
  }
}

/// Puts the keys above the pivot last, and returns the number of the others.
template <class Key>
int64_t split(const Key* from, Key* to, int64_t count, Key pivot) {
  using Lanes = KeyLanes<Key>;
  Key* begin = to;
  Key* end = to + count;
  int64_t done = 0;
  // The odd keys go first, so that the gap then closes by whole vectors.
  for (; done < count % Lanes::lanes; ++done) {
    const Key key = from[done];
    *begin = end[-1] = key;
    const int above = key > pivot ? 1 : 0;
    begin += 1 - above;
    end -= above;
  }
  for (; done < count; done += Lanes::lanes) {
    const int above = Lanes::part(Lanes::load(from + done), typename Lanes::Vector{} + pivot, begin, end);
    begin += Lanes::lanes - above;
    end -= above;
  }
  return begin - to;
}

template <class Key>
Key median(Key a, Key b, Key c) {
  return std::max(std::min(a, b), std::min(std::max(a, b), c));
}

template <class Key>
Key typical_of(const Key* keys, int64_t count) {
  const int64_t step = count / 9;
  const auto of_three = [&](int64_t first) {
    return median(keys[first], keys[first + 3 * step], keys[first + 6 * step]);
  };
  return median(of_three(step / 2), of_three(step / 2 + step), of_three(step / 2 + 2 * step));
}

// NOLINTBEGIN(misc-no-recursion): only into the smaller side
/// `sorted` is the same as `keys` or as `other`.
template <class Key>
void sort_into(Key* sorted, Key* keys, Key* other, int64_t count) {
  // After a lopsided split, the next halves the range of the keys, so no input takes quadratic time.
  for (bool halves_range = false; count > most_rows * Simd<Key>::lanes;) {
    Key pivot = typical_of(keys, count);
    if (halves_range) {
      Key least = pivot;
      Key greatest = pivot;
      for (int64_t i = 0; i < count; ++i) {
        least = std::min(least, keys[i]);
        greatest = std::max(greatest, keys[i]);
      }
      if (least == greatest) return std::fill(sorted, sorted + count, least);
      pivot = least + (greatest - least) / 2;
    }
    const int64_t lower = split(keys, other, count, pivot);
    std::swap(keys, other);
    const int64_t fewer = std::min(lower, count - lower);
    halves_range = !halves_range && fewer < count / 16;
    const int64_t first_of_fewer = fewer == lower ? 0 : lower;
    sort_into(sorted + first_of_fewer, keys + first_of_fewer, other + first_of_fewer, fewer);
    const int64_t first_of_rest = lower - first_of_fewer;
    sorted += first_of_rest;
    keys += first_of_rest;
    other += first_of_rest;
    count -= fewer;
  }
  sort_few(keys, sorted, count);
}
// NOLINTEND(misc-no-recursion)

}  // namespace

void quicksort(std::uint32_t* keys, std::uint32_t* spare, int64_t count) {
  sort_into(keys, keys, spare, count);
}
void quicksort(std::uint64_t* keys, std::uint64_t* spare, int64_t count) {
  sort_into(keys, keys, spare, count);
}

}  // namespace trine::openmp
#endif
