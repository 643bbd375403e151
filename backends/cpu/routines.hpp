// The routines that the serial and OpenMP backends share. <trine/routines.h> says what each does.
#pragma once

#include <complex>
#include <cstdint>

#include <trine/plugin.h>

#include "backends/cpu/products.hpp"
#include "backends/cpu/team.hpp"

namespace trine::cpu {

/// What a backend lends to the routines.
struct Means {
  Team team;
  const Products& products;
  bool may_use_openblas = false;

  Means with(const Team& other) const { return {other, products, may_use_openblas}; }
};

/// The routines of which each backend has its own version.
struct OwnRoutines {
  using Routine = void (*)(const trine_routine_call&, const Team&);
  Routine sort, scan, fft, iir, distances, resize;
};

trine_status run_routine(const trine_routine_call& call, const Means& means, const OwnRoutines& own);

void matmul(const trine_routine_call& call, const Means& means);
/// It is compiled for each instruction set, so a backend names its copy among its own routines.
void fft(const trine_routine_call& call, const Team& team);
/// The IIR routine, with each line taken from end to end.
void filter_whole_lines(const trine_routine_call& call, const Team& team);
void solve(const trine_routine_call& call, const Means& means);
void solve_triangular(const trine_routine_call& call, const Means& means);
void cholesky(const trine_routine_call& call, const Means& means);
void qr(const trine_routine_call& call, const Means& means);
void eigh(const trine_routine_call& call, const Means& means);
void eig(const trine_routine_call& call, const Means& means);
void svd(const trine_routine_call& call, const Means& means);

/// One product, spread over the team.
template <class T>
void multiply(const Product<T>& product, const Means& means);

/// Calls `visit(T{})` with the call's floating type.
template <class Visit>
void visit_floating(const trine_routine_call& call, const Visit& visit) {
  if (call.type == TRINE_TYPE_f32)
    return call.components == 2 ? visit(std::complex<float>{}) : visit(float{});
  return call.components == 2 ? visit(std::complex<double>{}) : visit(double{});
}

template <class T>
using RealOf = decltype(std::real(T{}));
template <class T>
constexpr bool is_complex = sizeof(T) != sizeof(RealOf<T>);

/// The part of an entry of the call's data that belongs to one of its batch; null if the entry is.
template <class T>
T* part_of(const trine_routine_call& call, int entry, std::int64_t index, std::int64_t size) {
  return call.data[entry] == nullptr ? nullptr : static_cast<T*>(call.data[entry]) + index * size;
}

template <class T>
Matrix<T> matrix_of(const trine_routine_call& call, int entry, std::int64_t index, std::int64_t rows,
                    std::int64_t columns) {
  return {part_of<T>(call, entry, index, rows * columns), rows, columns, rows};
}

}  // namespace trine::cpu
