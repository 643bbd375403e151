// Banded systems. Long and narrow ones are solved in parallel, and all others by Gaussian elimination with
// partial pivoting, one column after the other.
#include <cstdint>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/kernel.hpp>
#include <trine/reduction.hpp>
#include <trine/solvers.hpp>

#include "array/orders.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "linalg/band_reduction.hpp"
#include "linalg/sides.hpp"

namespace trine::linalg {

using namespace detail;
using std::int64_t;

namespace {

constexpr const char* name = "solve_banded";
/// The parallel method takes about ten times the arithmetic, and a point's rows should fit in a cache.
constexpr int64_t widest_reduced = 16;
constexpr int64_t shortest_reduced = 256;

/// How the steps of one system's elimination are shared out: among a group's lanes, or not at all.
struct Crew {
  bool is_group;
  int64_t height = 1;
  int64_t width = 1;

  template <class Body>
  void each_lane(const Shape& shape, const Body& body) const {
    const Traced zero(tracing::constant(0));
    is_group ? lanes(shape, body) : body(zero, zero);
  }
  template <class Body>
  void for_each(const Traced& count, const Body& body) const {
    each_lane({1, width}, [&](const Traced& /*y*/, const Traced& x) { for_(x, count, width, body); });
  }
  /// Takes `left(i) * right(j)` from each `target(i, j)`.
  template <class Target, class Left, class Right>
  void subtract_products(const Traced& rows, const Traced& columns, const Target& target, const Left& left,
                         const Right& right) const {
    each_lane({height, width}, [&](const Traced& y, const Traced& x) {
      for_(y, rows, height, [&](const Traced& i) {
        const Traced factor = left(i);
        // Written with `-=`, it would be an atomic update.
        for_(x, columns, width, [&](const Traced& j) { target(i, j) = -(factor * right(j) - target(i, j)); });
      });
    });
  }
};

/// Which of `count` elements is the first of the largest.
template <class Element>
Traced place_of_largest(const Crew& crew, const Traced& count, DType dtype, const Element& element) {
  const TracedArray sizes = local(crew.width, component_of(dtype));
  const TracedArray places = local(crew.width, int64);
  const auto search = [&](const Traced& first, const Traced& end, const int64_t step, const auto& size_of) {
    auto largest = var(-1, component_of(dtype));
    auto place = var(0);
    for_(first, end, step, [&](const Traced& i) {
      const Traced size = size_of(i);
      if_(size > largest, [&] {
        largest = size;
        place = i;
      });
    });
    return std::pair<Traced, Traced>(largest, place);
  };
  crew.each_lane({1, crew.width}, [&](const Traced& /*y*/, const Traced& lane) {
    const auto [size, place] = search(lane, count, crew.width, [&](const Traced& i) {
      return abs(real(element(i))) + abs(imag(element(i)));
    });
    sizes(lane) = size;
    places(lane) = place;
  });
  const Traced zero(tracing::constant(0));
  return places(
      search(zero, minimum(count, crew.width), 1, [&](const Traced& i) { return sizes(i); }).second);
}

void exchange(Traced& a, Traced& b) {
  const Traced first = a;
  const Traced second = b;
  a = second;
  b = first;
}

/// `band(system, j, lower + upper + i - j)` is `a(i, j)`, which leaves room for what the exchanges fill in.
/// It becomes the factors, and `x` the solutions.
auto elimination_by(Crew crew) {
  const auto solve = [crew](Traced system, TracedArray band, TracedArray x, Traced lower, Traced upper) {
    const Traced n = band.shape(1);
    const Traced columns = x.shape(2);
    const auto a = [&](const Traced& i, const Traced& j) -> Traced& {
      return band(system, j, lower + upper + i - j);
    };
    const auto take_out = [&](const Traced& k, const Traced& first, const Traced& count) {
      crew.subtract_products(
          count, columns, [&](auto i, auto j) -> Traced& { return x(system, first + i, j); },
          [&](auto i) { return a(first + i, k); }, [&](auto j) { return x(system, k, j); });
    };
    auto last = var(0);  // The furthest column that a row of U reaches so far.
    for_(n, [&](const Traced& k) {
      const Traced below = minimum(lower, n - 1 - k);
      const Traced pivot =
          k + place_of_largest(crew, below + 1, band.dtype(), [&](const Traced& i) { return a(k + i, k); });
      last = maximum(last, minimum(pivot + upper, n - 1));
      const Traced beside = last - k;
      if_(pivot != k, [&] {
        crew.for_each(beside + 1, [&](auto j) { exchange(a(k, k + j), a(pivot, k + j)); });
        crew.for_each(columns, [&](auto j) { exchange(x(system, k, j), x(system, pivot, j)); });
      });
      crew.for_each(below, [&](auto i) { a(k + 1 + i, k) /= a(k, k); });
      crew.subtract_products(
          beside, below, [&](auto j, auto i) -> Traced& { return a(k + 1 + i, k + 1 + j); },
          [&](auto j) { return a(k, k + 1 + j); }, [&](auto i) { return a(k + 1 + i, k); });
      take_out(k, k + 1, below);
    });
    for_(n - 1, -1, -1, [&](const Traced& k) {
      crew.for_each(columns, [&](auto j) { x(system, k, j) /= a(k, k); });
      const Traced above = minimum(lower + upper, k);
      take_out(k, k - above, above);
    });
  };
  return kernel(name, solve, {.checks = false, .frozen = true});
}

/// Gives the diagonals of U, and turns the sides into the solutions.
Array eliminate(Bandwidths widths, const Array& bands, const Array& sides) {
  // A CPU compiles a group to plain loops, which suits these better than a vector of systems does.
  static const auto on_host = elimination_by({true});
  static const auto narrow = elimination_by({false});
  static const auto wide = elimination_by({true, 16, 32});
  const int64_t width = widths.lower + widths.upper;
  const Array factors = copy(pad(matrix_transpose(bands), {{0, 0}, {0, 0}, {widths.lower, 0}}));
  const bool is_narrow = width + columns_of(sides) <= 8;
  const auto& run = bands.device().uses_host_memory() ? on_host : (is_narrow ? narrow : wide);
  run({bands.shape()[0]}, factors, sides, widths.lower, widths.upper);
  return factors[{ellipsis, width}];
}

/// Whether the solutions are no larger than those of a matrix that is not singular to working precision.
/// Anything that is not finite fails this too.
bool is_plausible(const Array& bands, const Array& sides, const Array& solutions) {
  const auto largest = [](const Array& x) { return max(sizes_of(x), {-2, -1}); };
  const Array bound = largest(sides);
  return assume(
      all(largest(bands) * epsilon_of(bands.dtype()) * largest(solutions) <= bound && isfinite(bound)));
}

}  // namespace

Array solve_banded(Bandwidths widths, const Array& ab, const Array& b, bool check_finite) {
  if (widths.lower < 0 || widths.upper < 0)
    fail<ValueError>("{}: l and u must not be negative, but are {} and {}", name, widths.lower, widths.upper);
  require_matrices(ab.shape(), name);
  if (widths.lower != rows_of(ab) - 1 - widths.upper) {
    fail<ShapeError>("{}: l = {} and u = {} need l + u + 1 diagonals, but ab has shape {}", name,
                     widths.lower, widths.upper, to_string(ab.shape()));
  }
  const DType dtype = computed_in(result_type(average_of(ab.dtype()), average_of(b.dtype())));
  const Array given = in_dtype(sides_for(ab, b, name), dtype);
  if (given.size() == 0) return shaped_like(copy(given), b);
  const int64_t n = columns_of(ab);
  const int64_t width = rows_of(ab) - 1;
  const Shape batch = batch_of(given);
  const Array bands =
      reshape(broadcast_to(in_dtype(ab, dtype), joined(batch, {width + 1, n})), {-1, width + 1, n});
  const Array sides = reshape(given, {-1, n, columns_of(given)});
  const auto finished = [&](const Array& x) { return row_major(shaped_like(reshape(x, given.shape()), b)); };

  if (width > 0 && width <= widest_reduced && n >= shortest_reduced) {
    const Array solutions = solve_by_reduction(widths, bands, sides);
    // Otherwise pivoting decides whether a matrix is singular, or only badly scaled.
    if (is_plausible(bands, sides, solutions)) return finished(solutions);
  }
  Checks checks(name);
  if (check_finite) checks.finite(ab, "ab").finite(b, "b");
  const Array solutions = width == 0 ? sides / matrix_transpose(bands) : copy(sides);
  checks.regular(reshape(width == 0 ? bands : eliminate(widths, bands, solutions), joined(batch, n))).run();
  return finished(solutions);
}

}  // namespace trine::linalg
