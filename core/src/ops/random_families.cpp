// A generator's named distributions: their parameters, and the formulas that need no loop.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <tuple>
#include <utility>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/linalg.hpp>
#include <trine/manipulation.hpp>
#include <trine/random.hpp>
#include <trine/recording.hpp>
#include <trine/reduction.hpp>
#include <trine/runtime.hpp>

#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "ops/apply.hpp"
#include "ops/distributions.hpp"
#include "ops/samplers.hpp"

namespace trine::random {

using namespace detail;

namespace {

constexpr double pi = std::numbers::pi;

// Each tells a bad parameter, be it a number or an array. As in NumPy, the first two let NaN pass.
constexpr auto below_zero = [](const auto& x) { return x < 0; };
constexpr auto up_to_zero = [](const auto& x) { return x <= 0; };
constexpr auto no_probability = [](const auto& p) { return !(p >= 0 && p <= 1); };
constexpr auto no_chance = [](const auto& p) { return !(p > 0 && p <= 1); };

enum class Values : std::uint8_t { reals, counts };

/// One call of a distribution. It settles the shape, dtype and device, and has the parameters as float64.
class Draw {
 public:
  Draw(const char* operation, Generator& generator, std::vector<Operand> given, const OptionalShape& shape,
       const DrawOptions& options, Values values = Values::reals)
      : operation_(operation),
        generator_(generator),
        given_(std::move(given)),
        shape_(shape.list().value_or(Shape())),
        dtype_(options.dtype.value_or(values == Values::reals ? float64 : int64)),
        device_(device_for(given_, options)) {
    if (values == Values::reals ? dtype_ != float32 && dtype_ != float64 : dtype_ != int64)
      fail<TypeError>("{}: not defined for {}", operation, name(dtype_));
    checked_bytes(shape_, 1, operation);
    for (std::size_t place = 0; place < given_.size(); ++place) {
      const Array& array = parameters_.emplace_back(as(place, float64));
      if (array.device() != device_) fail<DeviceError>("{}: a parameter is on another device", operation);
      if (shape.list()) broadcast_view(array, shape_, operation);
      shape_ = broadcast_pair(shape_, array.shape(), operation);
    }
  }

  const Shape& shape() const { return shape_; }
  const Array& operator[](std::size_t place) const { return parameters_[place]; }

  /// Numbers are tested on the host, so that a draw with such parameters never waits for its device.
  template <std::size_t... place, class Test>
  void refuse(Test is_bad, const char* reason) {
    if (!(Access::scalar(given_[place]) && ...))
      return refuse_if<ValueError>(any(is_bad(parameters_[place]...)), operation_, reason);
    const auto check = [is_bad, reason, operation = operation_](std::span<const Scalar> numbers) {
      std::array<double, sizeof...(place)> values{};
      std::ranges::transform(numbers, values.begin(), [](const Scalar& x) { return x.value().real(); });
      if (std::apply(is_bad, values)) fail<ValueError>("{}: {}", operation, reason);
      return numbers[0];
    };
    recording::derive(check, std::array{*Access::scalar(given_[place])...});
  }

  /// The first parameter, as a number of trials. As in NumPy, a single number may be a float.
  Array trials() {
    refuse<0>([](const auto& n) { return !(n >= 0); }, "n cannot be negative");
    const std::optional<Scalar>& number = Access::scalar(given_[0]);
    const DType dtype = number ? number->dtype() : Access::array(given_[0]).dtype();
    if (!number && (dtype == uint64 || (is_inexact(dtype) && Access::array(given_[0]).ndim() > 0)))
      fail<TypeError>("{}: n must fit int64, and cannot be {}", operation_, name(dtype));
    if (is_inexact(dtype)) {
      refuse<0>([](const auto& n) { return n >= 0x1p63; }, "n is too large");
      return astype(parameters_[0], int64);
    }
    return as(0, int64);
  }

  /// Uniform, symmetric about 1/2, and never 0, 1/2 or 1.
  Array fraction() { return (astype(astype(words() >> 12, int64), float64) + 0.5) * 0x1p-52; }
  Array exponential() { return -log(fraction()); }
  Array normal() { return generator_.standard_normal(shape_, {.device = device_}); }
  Array sample(Sampler sampler, std::vector<Array> parameters) {
    return detail::sample(sampler, generator_, shape_, std::move(parameters));
  }
  Array finish(Array values) const { return in_dtype(std::move(values), dtype_); }

 private:
  static Device device_for(std::vector<Operand>& given, const DrawOptions& options) {
    if (options.device) return *options.device;
    for (Operand& each : given) {
      if (!Access::scalar(each)) return Access::array(each).device();
    }
    return default_device();
  }

  Array as(std::size_t place, DType dtype) {
    const std::optional<Scalar>& scalar = Access::scalar(given_[place]);
    require_castable(scalar ? scalar->dtype() : Access::array(given_[place]).dtype(), float64, operation_);
    return scalar ? make_filled({}, *scalar, dtype, Access::state(device_), operation_)
                  : in_dtype(Access::array(given_[place]), dtype);
  }

  Array words() { return draw_words(generator_, shape_, Access::state(device_), operation_); }

  const char* operation_;
  Generator& generator_;
  std::vector<Operand> given_;
  Shape shape_;
  DType dtype_;
  Device device_;
  std::vector<Array> parameters_;
};

Shape with_last(Shape shape, std::int64_t extent) {
  shape.push_back(extent);
  return shape;
}

/// Every `step`th element along the last axis.
Array along_last(const Array& x, std::int64_t start, std::int64_t stop, std::int64_t step = 1) {
  return x[{ellipsis, Slice{start, stop, step}}];
}

/// Splits each count between the two halves of the categories, and then those again, so that many categories
/// need only a few operations. There are a power of two of them.
Array split_counts(Generator& generator, const Array& totals, Array weights, std::int64_t count) {
  std::vector<std::pair<Array, Array>> levels;
  for (; count > 1; count /= 2) {
    levels.emplace_back(along_last(weights, 0, count, 2), along_last(weights, 1, count, 2));
    weights = levels.back().first + levels.back().second;
  }
  Array counts = expand_dims(totals, -1);
  for (; !levels.empty(); levels.pop_back()) {
    const auto& [even, odd] = levels.back();
    // The smaller share is the one that is known accurately.
    const Array share = where(even + odd > 0, minimum(even, odd) / (even + odd), 0);
    const Array rarer = sample(Sampler::binomial, generator, counts.shape(), {counts, share});
    const Array first = where(even <= odd, rarer, counts - rarer);
    count *= 2;
    counts = reshape(stack({first, counts - first}, -1), with_last(totals.shape(), count));
  }
  eval(counts);  // Its parts can then go before the caller makes a copy.
  return counts;
}

}  // namespace

Array Generator::standard_exponential(const Shape& shape, DrawOptions options) {
  return exponential(1, shape, options);
}

Array Generator::standard_cauchy(const Shape& shape, DrawOptions options) {
  Draw draw("standard_cauchy", *this, {}, shape, options);
  return draw.finish(tan(pi * (draw.fraction() - 0.5)));
}

Array Generator::standard_gamma(Operand k, const OptionalShape& shape, DrawOptions options) {
  Draw draw("standard_gamma", *this, {std::move(k)}, shape, options);
  draw.refuse<0>(below_zero, "the shape cannot be negative");
  return draw.finish(draw.sample(Sampler::gamma, {draw[0]}));
}

Array Generator::gamma(Operand k, Operand scale, const OptionalShape& shape, DrawOptions options) {
  Draw draw("gamma", *this, {std::move(k), std::move(scale)}, shape, options);
  draw.refuse<0>(below_zero, "the shape cannot be negative");
  draw.refuse<1>(below_zero, "the scale cannot be negative");
  return draw.finish(draw[1] * draw.sample(Sampler::gamma, {draw[0]}));
}

Array Generator::beta(Operand a, Operand b, const OptionalShape& shape, DrawOptions options) {
  Draw draw("beta", *this, {std::move(a), std::move(b)}, shape, options);
  draw.refuse<0>(up_to_zero, "a must be positive");
  draw.refuse<1>(up_to_zero, "b must be positive");
  return draw.finish(draw.sample(Sampler::beta, {draw[0], draw[1]}));
}

Array Generator::chisquare(Operand df, const OptionalShape& shape, DrawOptions options) {
  Draw draw("chisquare", *this, {std::move(df)}, shape, options);
  draw.refuse<0>(up_to_zero, "df must be positive");
  return draw.finish(2 * draw.sample(Sampler::gamma, {draw[0] * 0.5}));
}

Array Generator::f(Operand dfnum, Operand dfden, const OptionalShape& shape, DrawOptions options) {
  Draw draw("f", *this, {std::move(dfnum), std::move(dfden)}, shape, options);
  draw.refuse<0>(up_to_zero, "dfnum must be positive");
  draw.refuse<1>(up_to_zero, "dfden must be positive");
  return draw.finish(draw.sample(Sampler::gamma_ratio, {draw[0] * 0.5, draw[1] * 0.5}) * draw[1] / draw[0]);
}

Array Generator::standard_t(Operand df, const OptionalShape& shape, DrawOptions options) {
  Draw draw("standard_t", *this, {std::move(df)}, shape, options);
  draw.refuse<0>(up_to_zero, "df must be positive");
  return draw.finish(draw.sample(Sampler::student, {draw[0] * 0.5}));
}

Array Generator::vonmises(Operand mu, Operand kappa, const OptionalShape& shape, DrawOptions options) {
  Draw draw("vonmises", *this, {std::move(mu), std::move(kappa)}, shape, options);
  draw.refuse<1>(below_zero, "kappa cannot be negative");
  // Whole turns are taken off, so that an angle that is in range keeps every digit.
  const auto wrapped = [](const Array& angle) { return angle - (2 * pi) * round(angle * (0.5 / pi)); };
  Array angle = wrapped(wrapped(draw[0]) + draw.sample(Sampler::von_mises, {draw[1]}));
  return draw.finish(clip(std::move(angle), -pi, pi));
}

Array Generator::gumbel(Operand loc, Operand scale, const OptionalShape& shape, DrawOptions options) {
  Draw draw("gumbel", *this, {std::move(loc), std::move(scale)}, shape, options);
  draw.refuse<1>(below_zero, "the scale cannot be negative");
  return draw.finish(draw[0] - draw[1] * log(draw.exponential()));
}

Array Generator::laplace(Operand loc, Operand scale, const OptionalShape& shape, DrawOptions options) {
  Draw draw("laplace", *this, {std::move(loc), std::move(scale)}, shape, options);
  draw.refuse<1>(below_zero, "the scale cannot be negative");
  const Array side = 2 * draw.fraction() - 1;
  return draw.finish(draw[0] + draw[1] * copysign(log(1 - abs(side)), side));
}

Array Generator::logistic(Operand loc, Operand scale, const OptionalShape& shape, DrawOptions options) {
  Draw draw("logistic", *this, {std::move(loc), std::move(scale)}, shape, options);
  draw.refuse<1>(below_zero, "the scale cannot be negative");
  const Array u = draw.fraction();
  return draw.finish(draw[0] + draw[1] * log(u / (1 - u)));
}

Array Generator::lognormal(Operand mean, Operand sigma, const OptionalShape& shape, DrawOptions options) {
  Draw draw("lognormal", *this, {std::move(mean), std::move(sigma)}, shape, options);
  draw.refuse<1>(below_zero, "sigma cannot be negative");
  return draw.finish(exp(draw[0] + draw[1] * draw.normal()));
}

Array Generator::pareto(Operand a, const OptionalShape& shape, DrawOptions options) {
  Draw draw("pareto", *this, {std::move(a)}, shape, options);
  draw.refuse<0>(up_to_zero, "a must be positive");
  return draw.finish(expm1(draw.exponential() / draw[0]));
}

Array Generator::power(Operand a, const OptionalShape& shape, DrawOptions options) {
  Draw draw("power", *this, {std::move(a)}, shape, options);
  draw.refuse<0>(up_to_zero, "a must be positive");
  return draw.finish(exp(log(draw.fraction()) / draw[0]));
}

Array Generator::rayleigh(Operand scale, const OptionalShape& shape, DrawOptions options) {
  Draw draw("rayleigh", *this, {std::move(scale)}, shape, options);
  draw.refuse<0>(below_zero, "the scale cannot be negative");
  return draw.finish(draw[0] * sqrt(2 * draw.exponential()));
}

Array Generator::weibull(Operand a, const OptionalShape& shape, DrawOptions options) {
  Draw draw("weibull", *this, {std::move(a)}, shape, options);
  draw.refuse<0>(below_zero, "a cannot be negative");
  return draw.finish(where(draw[0] == 0, 0, exp(log(draw.exponential()) / draw[0])));
}

Array Generator::triangular(Operand left, Operand mode, Operand right, const OptionalShape& shape,
                            DrawOptions options) {
  Draw draw("triangular", *this, {std::move(left), std::move(mode), std::move(right)}, shape, options);
  draw.refuse<0, 1, 2>([](const auto& a, const auto& b, const auto& c) { return a > b || b > c || a == c; },
                       "the mode must lie from left to right, and those must differ");
  const Array width = draw[2] - draw[0];
  const Array rising = (draw[1] - draw[0]) / width;
  const Array u = draw.fraction();
  const Array is_left = u <= rising;
  const Array inset = width * sqrt(where(is_left, u * rising, (1 - u) * (1 - rising)));
  return draw.finish(where(is_left, draw[0] + inset, draw[2] - inset));
}

Array Generator::wald(Operand mean, Operand scale, const OptionalShape& shape, DrawOptions options) {
  Draw draw("wald", *this, {std::move(mean), std::move(scale)}, shape, options);
  draw.refuse<0>(up_to_zero, "the mean must be positive");
  draw.refuse<1>(up_to_zero, "the scale must be positive");
  // The two roots of Michael, Schucany and Haas are the mean times and over this factor, so nothing cancels.
  const Array y = square(draw.normal()) * (0.5 * draw[0] / draw[1]);
  const Array factor = 1 + y + sqrt(y) * sqrt(y + 2);
  return draw.finish(where(draw.fraction() * (1 + factor) < 1, draw[0] * factor, draw[0] / factor));
}

Array Generator::geometric(Operand p, const OptionalShape& shape, DrawOptions options) {
  Draw draw("geometric", *this, {std::move(p)}, shape, options, Values::counts);
  draw.refuse<0>(no_chance, "p must be above 0, and at most 1");
  const Array trials = maximum(ceil(log(draw.fraction()) / log1p(-draw[0])), 1);
  return where(trials < 0x1p63, astype(trials, int64), std::numeric_limits<std::int64_t>::max());
}

Array Generator::poisson(Operand lam, const OptionalShape& shape, DrawOptions options) {
  Draw draw("poisson", *this, {std::move(lam)}, shape, options, Values::counts);
  draw.refuse<0>([](const auto& mean) { return !(mean >= 0 && mean <= largest_poisson_mean); },
                 "lam must be from 0 to about 9.2e18");
  return draw.sample(Sampler::poisson, {draw[0]});
}

Array Generator::binomial(Operand n, Operand p, const OptionalShape& shape, DrawOptions options) {
  Draw draw("binomial", *this, {std::move(n), std::move(p)}, shape, options, Values::counts);
  draw.refuse<1>(no_probability, "p must be from 0 to 1");
  return draw.sample(Sampler::binomial, {draw.trials(), draw[1]});
}

Array Generator::negative_binomial(Operand n, Operand p, const OptionalShape& shape, DrawOptions options) {
  Draw draw("negative_binomial", *this, {std::move(n), std::move(p)}, shape, options, Values::counts);
  draw.refuse<0>([](const auto& successes) { return !(successes > 0); }, "n must be positive");
  draw.refuse<1>(no_chance, "p must be above 0, and at most 1");
  const auto overflows = [](const auto& successes, const auto& chance) {
    using std::sqrt;
    return !((1 - chance) / chance * (successes + 10 * sqrt(successes)) <= largest_poisson_mean);
  };
  draw.refuse<0, 1>(overflows, "n is too large, or p too small, for the counts to fit int64");
  return draw.sample(Sampler::negative_binomial, {draw[0], (1 - draw[1]) / draw[1]});
}

Array Generator::dirichlet(Array alpha, const Shape& shape) {
  if (alpha.ndim() != 1)
    fail<ShapeError>("dirichlet: alpha has shape {}, not one axis", to_string(alpha.shape()));
  const Shape whole = with_last(shape, alpha.size());
  Draw draw("dirichlet", *this, {std::move(alpha)}, whole, {});
  if (draw[0].size() == 0) return zeros(whole, float64, draw[0].device());
  draw.refuse<0>(below_zero, "alpha cannot be negative");
  // Gamma draws of small shapes underflow, and even their logarithms overflow unless they are scaled.
  const Array factor = minimum(max(draw[0]), 1);
  const Array logs = draw.sample(Sampler::scaled_log_gamma, {draw[0], factor});
  const Array weights = exp((logs - max(logs, -1, {.keepdims = true})) / factor);
  return where(draw[0] == 0, 0, weights / sum(weights, -1, {.keepdims = true}));
}

Array Generator::multinomial(Operand n, Array pvals, const OptionalShape& shape) {
  constexpr const char* operation = "multinomial";
  const std::int64_t count = pvals.ndim() == 0 ? 0 : pvals.shape()[pvals.shape().size() - 1];
  if (count == 0) throw ValueError("multinomial: pvals must have a last axis that is not empty");
  require_castable(pvals.dtype(), float64, operation);
  const Array p = in_dtype(std::move(pvals), float64);
  const Array leading = along_last(p, 0, count - 1);
  const Array taken = sum(leading, -1);
  Draw draw(operation, *this, {std::move(n), taken}, shape, {.device = p.device()}, Values::counts);
  refuse_if<ValueError>(any(no_probability(p)) || any(taken > 1 + 1e-12), operation,
                        "pvals must be from 0 to 1, and all but the last must sum to at most 1");
  const auto padded = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(count)));
  const Array weights = concat({leading, expand_dims(maximum(1 - taken, 0), -1),
                                zeros(with_last(taken.shape(), padded - count), float64, p.device())},
                               -1);
  const Array totals = broadcast_to(draw.trials(), draw.shape());
  return copy(along_last(split_counts(*this, totals, weights, padded), 0, count));
}

Array Generator::multivariate_normal(Array mean, Array cov, const Shape& shape, CovarianceOptions options) {
  constexpr const char* operation = "multivariate_normal";
  require_same_device(mean, cov, operation);
  for (const DType dtype : {mean.dtype(), cov.dtype()}) require_castable(dtype, float64, operation);
  if (mean.ndim() != 1 || cov.shape() != Shape{mean.size(), mean.size()}) {
    fail<ShapeError>("{}: shapes {} and {} are not those of a vector and its covariance", operation,
                     to_string(mean.shape()), to_string(cov.shape()));
  }
  const Array matrix = in_dtype(std::move(cov), float64);
  Array root;
  if (options.cholesky) {
    root = matrix_transpose(linalg::cholesky(matrix));
  } else {
    // Unlike the eigenvectors, the symmetric root is unique, and so the same on every backend.
    // It is taken of the correlations, in which a large variance cannot drown a small one.
    const Array deviations = sqrt(abs(linalg::diagonal(matrix)));
    const Array scales = where(deviations > 0, deviations, 1);
    const Array correlations = matrix / scales / scales[{Slice{}, newaxis}];
    const auto [values, vectors] = linalg::eigh(correlations);
    root = matmul(vectors * sqrt(abs(values)), matrix_transpose(vectors));
    if (options.tolerance) {
      const Tolerance tolerance{.rtol = *options.tolerance, .atol = *options.tolerance};
      refuse_if<ValueError>(!all(isclose(matmul(root, root), correlations, tolerance)), operation,
                            "the covariance is not symmetric positive-semidefinite");
    }
    root = std::move(root) * scales;
  }
  Array normals = standard_normal(with_last(shape, mean.size()), {.device = mean.device()});
  return matmul(std::move(normals), std::move(root)) + in_dtype(std::move(mean), float64);
}

}  // namespace trine::random
