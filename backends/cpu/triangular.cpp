// LU, Cholesky and triangular solves. Each halves its columns until they are few, so nearly all the work is
// in `multiply`, which is threaded and built for each instruction set. Eigen's own versions would be neither.
#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>
#include <utility>

#include "backends/cpu/openblas.hpp"

// NOLINTBEGIN(misc-no-recursion): as deep as the logarithm of the size
namespace trine::cpu {
namespace {

constexpr std::int64_t few = 8;
constexpr OpenBlasUse openblas_use{768, OpenBlas::is_tuned};

std::int64_t first_half(std::int64_t count) { return (count / 2 + few - 1) / few * few; }

/// Without C's recovery of infinities, whose branches keep a loop from being vectorised.
template <class T>
T times(T a, T b) {
  if constexpr (is_complex<T>) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return a * b;
  }
}

/// Divides many values by one. For complex numbers it is Smith's method, with what they share done once.
template <class T>
class Divider {
 public:
  Divider() = default;
  explicit Divider(T divisor) {
    if constexpr (is_complex<T>) {
      const RealOf<T> re = divisor.real();
      const RealOf<T> im = divisor.imag();
      turn_ = std::abs(re) >= std::abs(im) ? T(1, -im / re) : T(re / im, -1);
      size_ = times(divisor, turn_).real();
    } else {
      size_ = divisor;
    }
  }

  T operator()(T value) const { return (is_complex<T> ? times(value, turn_) : value) / size_; }

 private:
  T turn_{};  ///< Makes the divisor real.
  RealOf<T> size_{};
};

template <class T>
void subtract_multiple(T* target, const T* source, T factor, std::int64_t begin, std::int64_t end) {
  for (std::int64_t i = begin; i < end; ++i) target[i] -= times(source[i], factor);
}

/// Columns are independent in an exchange of rows and in a triangular solve.
template <class T, class Work>
void for_column_blocks(const Matrix<T>& matrix, double cost_of_column, const Means& means, const Work& work) {
  const double cost = cost_of_column * static_cast<double>(matrix.columns);
  const std::int64_t blocks =
      matrix.columns < 4 * few ? 1 : std::min<std::int64_t>(means.team.threads_for(cost), matrix.columns);
  if (blocks == 1) return work(matrix, means);
  // A product's rounding depends on its width, so the blocks are the same however many threads take part.
  const auto start = [&](std::int64_t block) { return matrix.columns * block / blocks; };
  means.team.for_each_task(blocks, cost, [&](std::int64_t block) {
    work(matrix.block(0, start(block), matrix.rows, start(block + 1) - start(block)), means.with(Team()));
  });
}

template <class T>
void exchange_rows(const Matrix<T>& matrix, const int* pivots, std::int64_t begin, std::int64_t end) {
  // Several columns at once, since one column's exchanges may depend on each other.
  constexpr std::int64_t together = 4;
  const auto exchange = [&](T* first, std::int64_t count) {
    for (std::int64_t row = begin; row < end; ++row) {
      const std::int64_t other = pivots[row] - 1;
      for (std::int64_t j = 0; j < count; ++j)
        std::swap(first[j * matrix.leading + row], first[j * matrix.leading + other]);
    }
  };
  std::int64_t index = 0;
  for (; index + together <= matrix.columns; index += together) exchange(matrix.column(index), together);
  for (; index < matrix.columns; ++index) exchange(matrix.column(index), 1);
}

/// `solve_triangle` for up to `few` rows. If `size` is a constant, each column stays in registers.
template <bool lower, bool unit_diagonal, class T, class Size>
void substitute(const Matrix<T>& a, const Matrix<T>& sides, Size size) {
  std::array<Divider<T>, few> dividers;
  for (std::int64_t k = 0; !unit_diagonal && k < size; ++k) dividers[k] = Divider(a.column(k)[k]);
  const std::int64_t last = size - 1;
  for (std::int64_t index = 0; index < sides.columns; ++index) {
    std::array<T, few> copy;
    constexpr bool is_copied = !std::is_integral_v<Size>;
    T* x = is_copied ? copy.data() : sides.column(index);
    if (is_copied) std::copy_n(sides.column(index), few, x);
#pragma GCC unroll 8
    for (std::int64_t step = 0; step <= last; ++step) {
      const std::int64_t k = lower ? step : last - step;
      if (!unit_diagonal) x[k] = dividers[k](x[k]);
      subtract_multiple(x, a.column(k), x[k], lower ? k + 1 : 0, lower ? last + 1 : k);
    }
    if (is_copied) std::copy_n(x, few, sides.column(index));
  }
}

/// The defaults suit the two factors of LU. The matrix may be row-major.
template <bool lower, bool unit_diagonal = lower, class T>
void solve_triangle(const Matrix<T>& a, const Matrix<T>& sides, const Means& means) {
  const std::int64_t size = a.columns;
  if (size <= few && a.row_major) {
    std::array<T, few * few> copy;
    for (std::int64_t i = 0; i < size; ++i) {
      for (std::int64_t j = lower ? 0 : i; j < (lower ? i + 1 : size); ++j)
        copy[j * few + i] = a.data[i * a.leading + j];
    }
    return solve_triangle<lower, unit_diagonal>(Matrix<T>{copy.data(), size, size, few}, sides, means);
  }
  if (size == few)
    return substitute<lower, unit_diagonal>(a, sides, std::integral_constant<std::int64_t, few>());
  if (size < few) return substitute<lower, unit_diagonal>(a, sides, size);
  const std::int64_t half = first_half(size);
  const auto [first, first_size] = lower ? std::pair(std::int64_t{0}, half) : std::pair(half, size - half);
  const auto [second, second_size] = lower ? std::pair(half, size - half) : std::pair(std::int64_t{0}, half);
  const Matrix<T> known = sides.block(first, 0, first_size, sides.columns);
  const Matrix<T> rest = sides.block(second, 0, second_size, sides.columns);
  solve_triangle<lower, unit_diagonal>(a.block(first, first, first_size, first_size), known, means);
  multiply<T>({rest, a.block(second, first, second_size, first_size), known, true}, means);
  solve_triangle<lower, unit_diagonal>(a.block(second, second, second_size, second_size), rest, means);
}

/// Returns whether every pivot is non-zero. The matrix is at least as tall as it is wide.
template <class T>
bool eliminate_few(const Matrix<T>& a, int* pivots) {
  const auto size_of = [](T value) { return std::abs(std::real(value)) + std::abs(std::imag(value)); };
  bool regular = true;
  for (std::int64_t k = 0; k < a.columns; ++k) {
    T* column = a.column(k);
    std::int64_t best = k;
    RealOf<T> largest = size_of(column[k]);
    for (std::int64_t row = k + 1; row < a.rows && !std::isnan(largest); ++row) {
      if (size_of(column[row]) <= largest) continue;
      largest = size_of(column[row]);
      best = row;
    }
    pivots[k] = static_cast<int>(best + 1);
    exchange_rows(a, pivots, k, k + 1);
    const T pivot = column[k];
    regular = regular && pivot != T{};
    if (pivot == T{}) continue;
    const Divider divide(pivot);
    for (std::int64_t row = k + 1; row < a.rows; ++row) column[row] = divide(column[row]);
    for (std::int64_t j = k + 1; j < a.columns; ++j)
      subtract_multiple(a.column(j), column, a.column(j)[k], k + 1, a.rows);
  }
  return regular;
}

template <class T>
bool eliminate(const Matrix<T>& a, int* pivots, const Means& means) {
  if (a.columns <= few) return eliminate_few(a, pivots);
  const std::int64_t half = first_half(a.columns);
  const Matrix<T> left = a.block(0, 0, a.rows, half);
  const Matrix<T> right = a.block(0, half, a.rows, a.columns - half);
  const Matrix<T> corner = a.block(half, half, a.rows - half, right.columns);
  const bool left_regular = eliminate(left, pivots, means);
  for_column_blocks(
      right, 0.1 * static_cast<double>(half * half), means, [&](const Matrix<T>& part, const Means& inner) {
        exchange_rows(part, pivots, 0, half);
        solve_triangle<true>(a.block(0, 0, half, half), part.block(0, 0, half, part.columns), inner);
      });
  multiply<T>({corner, a.block(half, 0, corner.rows, half), a.block(0, half, half, right.columns), true},
              means);
  const bool corner_regular = eliminate(corner, pivots + half, means);
  for (std::int64_t k = half; k < a.columns; ++k) pivots[k] += static_cast<int>(half);
  for_column_blocks(
      left, 2 * static_cast<double>(right.columns), means,
      [&](const Matrix<T>& part, const Means&) { exchange_rows(part, pivots, half, a.columns); });
  return left_regular && corner_regular;
}

template <class T>
int solve_one(const Job& job) {
  const Matrix<T> a = job.matrix<T>();
  int* pivots = part_of<int>(job.call, 2, job.index, a.rows);
  const Matrix<T> sides = matrix_of<T>(job.call, 3, job.index, a.rows, job.call.factor.extra);
  if (job.openblas != nullptr) {
    const auto n = static_cast<int>(a.rows);
    int status = 0;
    job.openblas->call<T>("getrf", n, n, a.data, n, pivots, &status);
    if (status == 0 && sides.columns > 0)
      job.openblas->call<T>("getrs", 'N', n, static_cast<int>(sides.columns), a.data, n, pivots, sides.data,
                            n, &status);
    return status;
  }
  if (!eliminate(a, pivots, job.means)) return 1;
  for_column_blocks(sides, 0.2 * static_cast<double>(a.rows * (a.rows + 16)), job.means,
                    [&](const Matrix<T>& part, const Means& inner) {
                      if (part.columns == 0) return;
                      exchange_rows(part, pivots, 0, a.rows);
                      solve_triangle<true>(a, part, inner);
                      solve_triangle<false>(a, part, inner);
                    });
  return 0;
}

template <class T>
void solve_triangular_one(const trine_routine_call& call, std::int64_t index, double cost_of_column,
                          const Means& means) {
  const trine_triangular_sizes& sizes = call.triangular;
  const Matrix<T> stored = matrix_of<T>(call, 0, index, sizes.rows, sizes.rows);
  const Matrix<T> a = sizes.transposed != 0 ? stored.transposed() : stored;
  const bool unit = sizes.unit_diagonal != 0;
  const auto solve = sizes.lower != sizes.transposed
                         ? (unit ? solve_triangle<true, true, T> : solve_triangle<true, false, T>)
                         : (unit ? solve_triangle<false, true, T> : solve_triangle<false, false, T>);
  for_column_blocks(matrix_of<T>(call, 1, index, sizes.rows, sizes.columns), cost_of_column, means,
                    [&](const Matrix<T>& part, const Means& inner) { solve(a, part, inner); });
}

template <class T>
T conjugate(T value) {
  if constexpr (is_complex<T>) value = std::conj(value);
  return value;
}

/// Of the leading columns of a Hermitian matrix. The upper triangle serves as workspace.
template <class T>
bool take_root(const Matrix<T>& a, const Means& means) {
  if (a.columns <= few) {
    for (std::int64_t k = 0; k < a.columns; ++k) {
      T* column = a.column(k);
      if (!(std::real(column[k]) > 0)) return false;
      const RealOf<T> root = std::sqrt(std::real(column[k]));
      column[k] = root;
      for (std::int64_t row = k + 1; row < a.rows; ++row) column[row] /= root;
      for (std::int64_t j = k + 1; j < a.columns; ++j)
        subtract_multiple(a.column(j), column, conjugate(column[j]), j, a.rows);
    }
    return true;
  }
  const std::int64_t half = first_half(a.columns);
  if (!take_root(a.block(0, 0, a.rows, half), means)) return false;
  const Matrix<T> corner = a.block(half, half, a.rows - half, a.columns - half);
  means.team.for_each_range(corner.columns, 2 * static_cast<double>(half),
                            [&](std::int64_t begin, std::int64_t end) {
                              for (std::int64_t j = half + begin; j < half + end; ++j) {
                                for (std::int64_t k = 0; k < half; ++k)
                                  a.column(j)[k] = conjugate(a.column(k)[j]);
                              }
                            });
  multiply<T>({corner, a.block(half, 0, corner.rows, half), a.block(0, half, half, corner.columns), true, 0},
              means);
  return take_root(corner, means);
}

template <class T>
int cholesky_one(const Job& job) {
  const Matrix<T> a = job.matrix<T>();
  if (job.openblas == nullptr) return take_root(a, job.means) ? 0 : 1;
  int status = 0;
  job.openblas->call<T>("potrf", 'L', static_cast<int>(a.rows), a.data, static_cast<int>(a.rows), &status);
  return status;
}

}  // namespace

void solve(const trine_routine_call& call, const Means& means) {
  visit_floating(call, [&]<class T>(T) { factorise_each(call, means, openblas_use, 0.1, solve_one<T>); });
}

void solve_triangular(const trine_routine_call& call, const Means& means) {
  const trine_triangular_sizes& sizes = call.triangular;
  const double cost_of_column = 0.1 * static_cast<double>(sizes.rows * (sizes.rows + 16));
  visit_floating(call, [&]<class T>(T) {
    means.team.for_each_problem(sizes.batch, 20 + cost_of_column * static_cast<double>(sizes.columns),
                                [&](std::int64_t begin, std::int64_t end, const Team& inner) {
                                  for (std::int64_t index = begin; index < end; ++index)
                                    solve_triangular_one<T>(call, index, cost_of_column, means.with(inner));
                                });
  });
}

void cholesky(const trine_routine_call& call, const Means& means) {
  visit_floating(call, [&]<class T>(T) { factorise_each(call, means, openblas_use, 0.1, cholesky_one<T>); });
}

}  // namespace trine::cpu
// NOLINTEND(misc-no-recursion)
