// The parts of a factorising call, in the sizes that the libraries take.
#pragma once

#include <algorithm>
#include <cstdint>

#include "backends/cuda/routines/kernels.hpp"

namespace trine::cuda {

/// Consecutive matrices of a batch.
template <class T>
struct Group {
  const trine_routine_call& call;
  std::int64_t first;
  int count;
  int rows = static_cast<int>(call.factor.rows);
  int columns = static_cast<int>(call.factor.columns);
  int extra = static_cast<int>(call.factor.extra);

  /// Its part of an entry of the call's data, which has this many elements for each matrix.
  template <class Element = T>
  Element* entry(int number, std::int64_t height, std::int64_t width = 1) const {
    return call.data[number] == nullptr ? nullptr
                                        : static_cast<Element*>(call.data[number]) + first * height * width;
  }
  T* matrices() const { return entry(0, rows, columns); }
  int* statuses() const { return entry<int>(1, 1); }

  DeviceBlock addresses(const Device& device, int number, std::int64_t height, std::int64_t width) const {
    return progression(device, reinterpret_cast<std::uint64_t>(entry(number, height, width)),
                       height * width * sizeof(T), count);
  }
};

/// As many as fit any dimension of a grid.
constexpr std::int64_t most_in_group = 65535;

template <class T, class Work>
void for_each_group(const trine_routine_call& call, const Work& work, std::int64_t most = most_in_group) {
  for (std::int64_t first = 0; first < call.factor.batch; first += most)
    work(Group<T>{call, first, static_cast<int>(std::min(most, call.factor.batch - first))});
}

}  // namespace trine::cuda
