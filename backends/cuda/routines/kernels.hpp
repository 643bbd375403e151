// The routines' own kernels, which nvcc builds with their launches. They need the device's context to be
// current.
#pragma once

#include <cstddef>
#include <cstdint>

#include <trine/routines.h>

#include "backends/cuda/device.hpp"

namespace trine::cuda {

void sort(const Device& device, const trine_routine_call& call);
void scan(const Device& device, const trine_routine_call& call);
void iir(const Device& device, const trine_routine_call& call);
void distances(const Device& device, const trine_routine_call& call);
void resize(const Device& device, const trine_routine_call& call);

/// The IIR routine, with each line taken from end to end.
void filter_whole_lines(const Device& device, const trine_routine_call& call);

/// By CUB, a few rows at a time. `unsorted_positions` and `positions` are both null, or neither is.
void radix_sort(const Device& device, const std::uint32_t* keys, std::uint32_t* sorted,
                const std::int64_t* unsorted_positions, std::int64_t* positions,
                const trine_sort_sizes& sizes);
void radix_sort(const Device& device, const std::uint64_t* keys, std::uint64_t* sorted,
                const std::int64_t* unsorted_positions, std::int64_t* positions,
                const trine_sort_sizes& sizes);

/// `count` 64-bit words in device memory: `first`, `first + step` and so on. They serve as positions, and as
/// the lists of addresses that batched library calls take.
DeviceBlock progression(const Device& device, std::uint64_t first, std::uint64_t step, std::int64_t count);

void convert(const Device& device, const float* from, double* to, std::int64_t count);
void convert(const Device& device, const double* from, float* to, std::int64_t count);

/// Replaces each square matrix of a batch of the call's type by its conjugate transpose.
void adjoint_in_place(const Device& device, const trine_routine_call& call, void* matrices, std::int64_t size,
                      std::int64_t count);

}  // namespace trine::cuda
