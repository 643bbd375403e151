// Each check compares a few results with closed forms. The rest are only computed: validation judges them.
#include "tools/conformance.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include <fmt/core.h>
#include <trine/trine.hpp>

namespace trine::tools {
namespace {

constexpr std::int64_t many = 150'001;  // past the sizes at which threads and several blocks start
constexpr DType real_dtypes[] = {int8,  uint8,  int16,   uint16,  int32,  uint32,
                                 int64, uint64, float16, float32, float64};
constexpr DType floating_dtypes[] = {float32, float64, complex64, complex128};

/// Compares on the host, which trusts nothing of the backend but a copy.
void expect(const char* what, const Array& actual, const std::vector<double>& expected, double bound = 0) {
  const std::vector<double> values = actual.to_vector<double>();
  if (values.size() != expected.size())
    throw Error(fmt::format("{}: there are {} results, not {}", what, values.size(), expected.size()));
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] == expected[i] || std::abs(values[i] - expected[i]) <= bound ||
        (std::isnan(values[i]) && std::isnan(expected[i])))
      continue;
    throw Error(fmt::format("{}: element {} is {}, and should be {}", what, i, values[i], expected[i]));
  }
}

Array noise(const Shape& shape, DType dtype) {
  random::Generator generator(1);
  const Array values = generator.uniform(-100, 100, shape);
  if (dtype == complex64 || dtype == complex128)
    return astype(values + std::complex(0.0, 1.0) * generator.uniform(-100, 100, shape), dtype);
  return astype(dtype < float16 ? astype(values, int64) : values, dtype);
}

Array with_special_values(DType dtype) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return concat(
      {noise(1003, dtype),
       astype(asarray({0.0, -0.0, 1.0, -1.0, 1e-40, 1e30, infinity, -infinity, std::nan("")}), dtype)});
}

void check_memory() {
  std::vector<double> values(many);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i);
  expect("upload", asarray(values), values);
  expect("arange", arange(many, float64), values);
  expect("a view's copy", copy(asarray(values)[Slice{7, 0, -3}]), {7, 4, 1});
}

void check_arithmetic() {
  expect("wrapping", asarray({250}, uint8) + 10, {4});
  expect("division by zero", floor_divide(asarray({5, -5}), 0), {0, 0});
  expect("shifts", asarray({5, -5}) >> 40, {0, -1});
  const Array odd = asarray({4097}, float32);
  expect("no FMA", odd * odd - odd * copy(odd), {0});
  for (const DType dtype : real_dtypes) {
    const Array a = with_special_values(dtype);
    const Array b = flip(a);
    for (const auto function : std::initializer_list<Array (*)(Operand, Operand)>{
             add, subtract, multiply, divide, floor_divide, trine::remainder, minimum, maximum, less, equal})
      eval(function(a, b));
    if (dtype < float16) eval(((a & b) << 3 ^ ~a) >> (b & 7));
  }
}

void check_casts() {
  expect("saturation", astype(asarray({-3.0, 2.9, 260.0}), uint8), {0, 2, 255});
  for (const DType from : real_dtypes) {
    const Array x = with_special_values(from);
    for (const DType to : real_dtypes) eval(astype(x, to));
  }
}

void check_math() {
  expect("sin", sin(asarray({std::numbers::pi / 6})), {0.5}, 1e-15);
  using Function = Array (*)(Array);
  for (const DType dtype : floating_dtypes) {
    const Array x = with_special_values(dtype) / 50;
    for (const Function function :
         std::initializer_list<Function>{sqrt, exp,  expm1, log,  log1p, log2,  log10, sin,   cos, tan,  asin,
                                         acos, atan, sinh,  cosh, tanh,  asinh, acosh, atanh, abs, round})
      eval(function(x));
    eval(pow(x, flip(x)));
    if (dtype < complex64)
      eval(erf(x), erfc(x), cbrt(x), exp2(x), atan2(x, flip(x)), hypot(x, flip(x)), floor(x), ceil(x));
  }
}

void check_layouts() {
  Array square = asarray({{1, 10}, {100, 1000}});
  square += transpose(square);
  expect("overlapping operands", square, {2, 110, 110, 2000});
  for (const DType dtype : {uint8, float32, complex128}) {
    const Array x = noise({37, 5, 203}, dtype);
    eval(x + x[{Slice{}, Slice{0, 1}}], copy(transpose(x)),
         x[{ellipsis, Slice{1}}] * x[{ellipsis, Slice{0, -1}}]);
    x[{Slice{.step = -2}, 1}] = 7;
  }
}

Array softmax(const Array& x) {
  const Array raised = exp(x - max(x, 1, {.keepdims = true}));
  return raised / sum(raised, 1, {.keepdims = true});
}

void check_reductions() {
  expect("sum", sum(arange(many)), {many * (many - 1) / 2.0});
  expect("the first NaN", argmax(asarray({2.0, std::nan(""), 9.0, std::nan("")})), {1});
  for (const DType dtype : {int16, float32, float64}) {
    const Array x = noise({301, 499}, dtype);
    for (const Axes& axes : {Axes(), Axes(0), Axes(1)})
      eval(sum(x, axes), var(x, axes), max(x, axes), argmin(x, axes));
  }
  for (const Shape& shape : {Shape{301, 499}, Shape{1001, 40}, Shape{5, 3001}}) {
    const Array x = noise(shape, float32);
    eval(x);
    const Array shares = softmax(x);
    eval(shares);
    expect("softmax", sum(shares, 1), std::vector<double>(shape[0], 1), 1e-5);
  }
  eval(prod(1 + noise(5000, complex128) / 1e4), sum(sin(noise(many, float32)) * 2 + 1));
}

void check_indexing() {
  const Array x = zeros(3);
  assign_at(x, {asarray({1, 1, 1})}, asarray({5, 6, 7}));
  add_at(x, {asarray({2, 2, 2})}, 2);
  expect("repeated indices", x, {0, 7, 6});
  const Array table = noise(201, float32);
  const Array places = noise(many, int32);
  add_at(table, {places}, table[places]);
  try {
    arange(4)[asarray({1, 4})].to_vector<int>();
  } catch (const IndexError&) {
    return expect("after a bad index", arange(4)[asarray({1, -1})], {1, 3});
  }
  throw Error("an index out of range was not reported");
}

void check_kernels() {
  const auto collatz_steps = vectorize([](auto start) {
    auto value = var(start);
    auto steps = var(0);
    while_([&] { return value > 1; },
           [&] {
             if_(
                 value % 2 == 0, [&] { value = value >> 1; }, [&] { value = 3 * value + 1; });
             steps += 1;
           });
    return steps;
  });
  expect("loops", collatz_steps(arange(1, 2000))[asarray({0, 5, 26})], {0, 8, 111});
  const Array counts = zeros(3, int32);
  kernel("count", [](auto i, auto j, auto tally) { tally((i + j) % 3) += 1; })({300, 501}, counts);
  expect("atomics", counts, {50'100, 50'100, 50'100});
}

void check_sorts_and_scans() {
  expect("stability", argsort(asarray({0.0, -0.0, 7.0, 0.0, -1.0, 7.0})), {4, 0, 1, 3, 2, 5});
  expect("cumulative_sum", cumulative_sum(arange(1, 5)), {1, 3, 6, 10});
  for (const DType dtype : {int32, float64}) {
    const Array x = noise({301, 499}, dtype);
    eval(sort(ravel(x)), argsort(x), cumulative_sum(ravel(x)), cumulative_sum(x, {.axis = 0}),
         cumulative_max(x, 1));
  }
}

void check_linear_algebra() {
  expect("solve", linalg::solve(asarray({{2.0, 1.0}, {1.0, 3.0}}), asarray({3.0, 5.0})), {0.8, 1.4}, 1e-15);
  expect("no TF32", matmul(full({64, 64}, 1 + 0x1p-15, float32), eye(64, 64, 0, float32))[{0, 0}],
         {1 + 0x1p-15});
  for (const DType dtype : floating_dtypes) {
    const Array a = noise({3, 41, 41}, dtype);
    const Array gram = matmul(a, conj(matrix_transpose(a))) + 1e4 * eye(41, 41, 0, dtype);
    eval(linalg::inv(a), linalg::cholesky(gram), linalg::qr(a).q, linalg::eigh(gram).eigenvectors,
         linalg::svd(a).u, linalg::eig(a).eigenvectors, linalg::solve_triangular(gram[0], a[0]));
  }
}

void check_transforms() {
  expect("an impulse", real(fft::fft(asarray({1, 0, 0, 0, 0}))), {1, 1, 1, 1, 1}, 1e-15);
  for (const DType dtype : {float32, float64}) {
    const Array x = noise({30, 1009}, dtype);
    eval(fft::irfft(fft::rfft(x)), fft::ifftn(fft::fftn(x)));
  }
}

void check_filters() {
  expect("lfilter", signal::lfilter(asarray({1.0}), asarray({1.0, -0.5}), asarray({8.0, 0.0, 0.0})),
         {8, 4, 2});
  const Array sos = signal::butter(5, {0.1, 0.9}, {.btype = signal::Band::bandpass}).sos;
  eval(signal::sosfilt(sos, noise(many, float64)),
       signal::sosfiltfilt(sos, noise({500, 70}, float64), {.axis = 0}));
}

void check_distances_and_images() {
  expect("pdist", spatial::pdist(asarray({{0, 0}, {3, 4}, {6, 8}})), {5, 10, 5});
  eval(spatial::pdist(noise({300, 3}, float32)),
       spatial::pdist(noise({70, 200}, float64), spatial::Metric::cosine));
  for (const DType dtype : {uint8, float32}) {
    for (const double scale : {0.5, 0.3, 1.7})
      eval(image::resize(noise({2, 60, 80, 3}, dtype), {.scale = scale}));
  }
}

/// The other checks are too short to earn compiling. These are long, since a backend may never compile less.
void check_compiled_code() {
  const auto work = [] {
    for (const DType dtype : {int32, float32, float64}) {
      const Array a = with_special_values(dtype);
      const Array b = copy(flip(a));
      eval(a, b);
      // NOLINTBEGIN(misc-redundant-expression): fast math would fold these, which is wrong for NaN.
      const Array mixed = where(a < b, a * b - a * 3, minimum(a, b) + a - b + b) * a + (a - a);
      eval(mixed);
      eval(sum(where(a == a, minimum(abs(a), 100), 0) * 7 + 1 - 3));
      // NOLINTEND(misc-redundant-expression)
      if (dtype != int32) eval(sin(a / 3) * exp(b / 50) + sqrt(a * a + b) / 7);
    }
    const Array rows = noise({301, 500}, float32);
    eval(rows);
    eval(softmax(rows));
  };
  warm_up(work);
  work();
}

}  // namespace

std::span<const Check> checks() {
  static constexpr Check all[] = {
      {"memory", check_memory},
      {"arithmetic", check_arithmetic},
      {"casts", check_casts},
      {"math functions", check_math},
      {"views and strides", check_layouts},
      {"reductions", check_reductions},
      {"indexing", check_indexing},
      {"kernels", check_kernels},
      {"sorts and scans", check_sorts_and_scans},
      {"linear algebra", check_linear_algebra},
      {"transforms", check_transforms},
      {"filters", check_filters},
      {"distances, images", check_distances_and_images},
      {"compiled code", check_compiled_code},
  };
  return all;
}

}  // namespace trine::tools
