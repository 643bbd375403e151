// Conjugate gradients for Poisson's equation in a cube, with a 27-point stencil.
#pragma once

#include <cstdint>
#include <utility>

#include <trine/trine.hpp>

namespace conjugate_gradients {

using trine::Array, trine::Slice;

inline Array inner(const Array& p) { return p[{Slice{1, -1}, Slice{1, -1}, Slice{1, -1}}]; }

/// 26 times each inner point, less its 26 neighbours.
inline Array laplacian(const Array& p) {
  const std::int64_t n = p.shape()[0] - 2;
  Array result = 27 * inner(p);
  for (const int i : {0, 1, 2}) {
    for (const int j : {0, 1, 2}) {
      for (const int k : {0, 1, 2}) result -= p[{Slice{i, n + i}, Slice{j, n + j}, Slice{k, n + k}}];
    }
  }
  return result;
}

struct Solution {
  Array x;
  int iterations;
};

/// It stops when the residual's norm has shrunk by the tolerance, or after `most_iterations`. `apply` takes
/// a vector with a border of zeros, and multiplies it by the matrix.
template <class Matrix = Array(const Array&)>
Solution solve(const Array& b, double tolerance, int most_iterations, const Matrix& apply = laplacian) {
  Array x = zeros_like(b);
  Array r = copy(b);
  const Array p = pad(r, 1);  // The border of zeros stands for the cold faces.
  Array squares = sum(r * r);
  const double goal = tolerance * tolerance * squares.item<double>();
  int iterations = 0;
  for (; iterations < most_iterations && squares.item<double>() > goal; ++iterations) {
    const Array q = apply(p);
    const Array alpha = squares / sum(inner(p) * q);
    x += alpha * inner(p);
    r -= alpha * q;
    const Array previous = std::exchange(squares, sum(r * r));
    inner(p) = r + squares / previous * inner(p);
  }
  return {x, iterations};
}

}  // namespace conjugate_gradients
