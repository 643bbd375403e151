// The factorisations that Eigen does. They are in double precision whatever the input, as NumPy's are, which
// also halves their long build. They return whether they converged, and leave out results whose address is
// null.
#pragma once

#include <complex>
#include <cstdint>

namespace trine::cpu {

/// A column-major matrix without gaps.
template <class T>
struct Dense {
  T* data;
  std::int64_t rows;
  std::int64_t columns;
};

// T is double or std::complex<double>. The arguments are as <trine/routines.h> describes them.
template <class T>
bool eigen_qr(Dense<T> a, Dense<T> q);
template <class T>
bool eigen_eigh(Dense<T> a, double* values, bool with_vectors);
template <class T>
bool eigen_eig(Dense<T> a, std::complex<double>* values, T* vectors);
template <class T>
bool eigen_svd(Dense<T> a, double* values, Dense<T> u, T* vh);

}  // namespace trine::cpu
