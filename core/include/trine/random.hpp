#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine::random {

struct DrawOptions {
  ByName by_name = {};
  std::optional<DType> dtype = std::nullopt;    ///< By default float64, or for integers int64.
  std::optional<Device> device = std::nullopt;  ///< By default that of an array parameter, or the default.
};

struct ChoiceOptions {
  ByName by_name = {};
  bool replace = true;
  std::optional<Array> p = std::nullopt;  ///< Probabilities, which sum to 1.
  std::int64_t axis = 0;
};

struct CovarianceOptions {
  ByName by_name = {};
  bool cholesky = false;  ///< Quicker than the symmetric root, but the matrix must be positive definite.
  /// How far the matrix may be from symmetric positive-semidefinite. Without it, that is not checked.
  std::optional<double> tolerance = 1e-8;
};

/// A counter-based stream: each number depends only on the seed and on its place, so it is the same on every
/// backend. Draws are lazy and fuse like any elementwise operation. Threads may share a generator.
class TRINE_API Generator {
 public:
  explicit Generator(std::uint64_t seed, std::uint64_t counter = 0);
  Generator(const Generator& other) : Generator(other.seed(), other.counter()) {}
  Generator& operator=(const Generator& other);
  ~Generator() = default;

  /// These two are the whole state.
  std::uint64_t seed() const;
  std::uint64_t counter() const;

  /// From 0 up to, but never, 1.
  Array random(const Shape& shape = {}, DrawOptions options = {});
  Array standard_cauchy(const Shape& shape = {}, DrawOptions options = {});
  Array standard_exponential(const Shape& shape = {}, DrawOptions options = {});
  Array standard_normal(const Shape& shape = {}, DrawOptions options = {});
  /// From `low` up to, or with `endpoint` through, `high`.
  Array integers(Scalar low, Scalar high, const Shape& shape = {}, DrawOptions options = {},
                 bool endpoint = false);

  // Without a shape, these take that of their parameters.
  Array integers(Array low, Array high, const OptionalShape& shape = {}, DrawOptions options = {},
                 bool endpoint = false);
  Array uniform(Operand low, Operand high, const OptionalShape& shape = {}, DrawOptions options = {});
  Array normal(Operand mean, Operand deviation, const OptionalShape& shape = {}, DrawOptions options = {});
  Array exponential(Operand scale, const OptionalShape& shape = {}, DrawOptions options = {});

  // These have NumPy's parameters; `k` is the shape of a gamma distribution. They compute in float64.
  Array beta(Operand a, Operand b, const OptionalShape& shape = {}, DrawOptions options = {});
  Array chisquare(Operand df, const OptionalShape& shape = {}, DrawOptions options = {});
  Array f(Operand dfnum, Operand dfden, const OptionalShape& shape = {}, DrawOptions options = {});
  Array gamma(Operand k, Operand scale, const OptionalShape& shape = {}, DrawOptions options = {});
  Array gumbel(Operand loc, Operand scale, const OptionalShape& shape = {}, DrawOptions options = {});
  Array laplace(Operand loc, Operand scale, const OptionalShape& shape = {}, DrawOptions options = {});
  Array logistic(Operand loc, Operand scale, const OptionalShape& shape = {}, DrawOptions options = {});
  Array lognormal(Operand mean, Operand sigma, const OptionalShape& shape = {}, DrawOptions options = {});
  Array pareto(Operand a, const OptionalShape& shape = {}, DrawOptions options = {});
  Array power(Operand a, const OptionalShape& shape = {}, DrawOptions options = {});
  Array rayleigh(Operand scale, const OptionalShape& shape = {}, DrawOptions options = {});
  Array standard_gamma(Operand k, const OptionalShape& shape = {}, DrawOptions options = {});
  Array standard_t(Operand df, const OptionalShape& shape = {}, DrawOptions options = {});
  Array triangular(Operand left, Operand mode, Operand right, const OptionalShape& shape = {},
                   DrawOptions options = {});
  Array vonmises(Operand mu, Operand kappa, const OptionalShape& shape = {}, DrawOptions options = {});
  Array wald(Operand mean, Operand scale, const OptionalShape& shape = {}, DrawOptions options = {});
  Array weibull(Operand a, const OptionalShape& shape = {}, DrawOptions options = {});

  // These give int64.
  Array binomial(Operand n, Operand p, const OptionalShape& shape = {}, DrawOptions options = {});
  Array geometric(Operand p, const OptionalShape& shape = {}, DrawOptions options = {});
  Array negative_binomial(Operand n, Operand p, const OptionalShape& shape = {}, DrawOptions options = {});
  Array poisson(Operand lam, const OptionalShape& shape = {}, DrawOptions options = {});

  // Each draw of these is a vector, which lies along a further, last axis.
  Array dirichlet(Array alpha, const Shape& shape = {});
  /// The last category has the probability that the others leave.
  Array multinomial(Operand n, Array pvals, const OptionalShape& shape = {});
  Array multivariate_normal(Array mean, Array cov, const Shape& shape = {}, CovarianceOptions options = {});

  /// Independent generators, whose seeds are the next words of this one.
  std::vector<Generator> spawn(std::int64_t count);

  /// A copy in which each line along the axis, or without one all the elements, are shuffled on their own.
  Array permuted(Array x, std::optional<std::int64_t> axis = std::nullopt);
  /// A copy, shuffled along the axis.
  Array permutation(Array x, std::int64_t axis = 0);
  /// `permutation`, in place.
  void shuffle(Array x, std::int64_t axis = 0) { x.assign(permutation(x, axis)); }
  /// Picks along an axis, which `shape` replaces.
  Array choice(Array x, const Shape& shape = {}, ChoiceOptions options = {});
  /// The same among the integers below `count`, of which it makes no array.
  Array choice(std::int64_t count, const Shape& shape = {}, const ChoiceOptions& options = {},
               Device device = default_device());

 private:
  friend class detail::Variables;
  Array words(const Shape& shape, Device device, const char* operation);

  std::uint64_t seed_;
  alignas(8) mutable std::uint64_t counter_;
};

/// Without a seed, it takes one from the operating system.
TRINE_API Generator default_rng(std::optional<std::uint64_t> seed = std::nullopt);

}  // namespace trine::random
