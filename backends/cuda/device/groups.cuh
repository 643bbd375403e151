// A kernel whose points are groups of lanes: each block takes one point.
//
// Outside the loops over lanes, all the threads compute the same values and so take the same path, but only
// the first writes.
#pragma once

#include "backends/cuda/device/schedules.cuh"

namespace trine::cuda {

/// The machine has `evaluate_at(coordinates)`, for up to three axes.
template <class Machine>
__device__ __forceinline__ void run_groups(Machine& machine, const Geometry& geometry) {
  using Index = typename Machine::Index;
  constexpr int rank = Machine::kept_rank;
  const Index along[3] = {static_cast<Index>(blockIdx.x), static_cast<Index>(geometry.first_y + blockIdx.y),
                          static_cast<Index>(geometry.first_z + blockIdx.z)};
  Index coordinates[rank];
#pragma unroll
  for (int axis = 0; axis < rank; ++axis) coordinates[axis] = along[rank - 1 - axis];
  machine.evaluate_at(coordinates);
}

/// Has the first thread make one of the group's accesses, after all have made their earlier reads. Gives its
/// result to all.
template <class Access>
__device__ __forceinline__ auto once_for_all(u64& result, const Access& access) {
  __syncthreads();
  if (threadIdx.x == 0) result = to_bits(access());
  __syncthreads();
  return from_bits<decltype(access())>(result);
}

}  // namespace trine::cuda
