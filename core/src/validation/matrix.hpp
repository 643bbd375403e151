// Plain matrices in extended precision, which share no code with any backend.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "validation/judge.hpp"

namespace trine::validation {

using std::int64_t;
using Real = long double;
using Vector = std::vector<Number>;

inline Real norm_of(const Vector& values) {
  Real squares = 0;
  for (const Number value : values) squares += std::norm(value);
  return std::sqrt(squares);
}

/// Column-major.
struct Matrix {
  /// One of a batch.
  Matrix(const Elements& all, int64_t index, int64_t height, int64_t width)
      : rows(height), columns(width), entries(height * width) {
    for (int64_t i = 0; i < rows * columns; ++i) entries[i] = all[index * rows * columns + i];
  }

  /// With `entry(row, column)` in each place.
  template <class Entry>
  Matrix with(const Entry& entry) const {
    Matrix result = *this;
    for (int64_t i = 0; i < rows * columns; ++i) result.entries[i] = entry(i % rows, i / rows);
    return result;
  }
  Number at(int64_t row, int64_t column) const { return entries[row + column * rows]; }
  Matrix lower() const {
    return with([&](int64_t i, int64_t j) { return i >= j ? at(i, j) : 0; });
  }
  Matrix upper() const {
    return with([&](int64_t i, int64_t j) { return i <= j ? at(i, j) : 0; });
  }
  /// From the lower triangle.
  Matrix hermitian() const {
    return with([&](int64_t i, int64_t j) {
      return i > j ? at(i, j) : (i == j ? at(i, i).real() : std::conj(at(j, i)));
    });
  }
  Real norm() const { return norm_of(entries); }

  /// A vector of another length is cut, or padded with zeros.
  Vector operator*(const Vector& x) const {
    Vector y(rows);
    for (int64_t i = 0; i < rows * std::min(columns, std::ssize(x)); ++i)
      y[i % rows] += entries[i] * x[i / rows];
    return y;
  }
  Vector adjoint_times(const Vector& x) const {
    Vector y(columns);
    for (int64_t i = 0; i < rows * columns; ++i) y[i / rows] += std::conj(entries[i]) * x[i % rows];
    return y;
  }

  int64_t rows, columns;
  Vector entries;
};

}  // namespace trine::validation
