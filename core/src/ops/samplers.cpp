// Each loop repeats while a comparison is true, so a parameter that is NaN ends it and gives NaN. Each draw
// has a statement of its own, since compilers order the operands of an expression differently.
#include "ops/samplers.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>

#include <trine/manipulation.hpp>
#include <trine/traced.hpp>

namespace trine::detail {

namespace {

using Stream = const TracedGenerator&;
using Given = const std::vector<Traced>&;
constexpr double pi = std::numbers::pi;

/// Below this mean, a search from 0 is quick, and the hat functions of the other methods do not hold.
constexpr double least_rejected_mean = 10;
/// Rounding can leave a search a remainder that no term covers, so it ends at terms as small as this.
constexpr double least_term = 0x1p-64;

/// Never 0, so its logarithm is finite.
Traced positive_fraction(Stream stream) { return maximum(stream.random(), 0x1p-54); }

/// Calls `attempt` until it clears its argument.
template <class Attempt>
void until_accepted(const Attempt& attempt) {
  Traced rejected = var(true);
  while_([&] { return Traced(rejected); }, [&] { attempt(rejected); });
}

/// A gamma draw is `body * exp(-decay / shape)`. It is kept in parts because a small shape underflows.
struct Gamma {
  Traced body;
  Traced decay;
};

/// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000).
Gamma gamma_parts(Stream stream, const Traced& shape) {
  const Traced d = where(shape < 1, shape + 1, shape) - 1.0 / 3;
  const Traced c = 1 / (3 * sqrt(d));
  Traced step = var(0.0);
  until_accepted([&](Traced& rejected) {
    const Traced x = stream.standard_normal();
    const Traced u = stream.random();
    const Traced y = c * x;
    step = y;
    rejected = u >= 1 - 0.0331 * square(square(x));
    if_(rejected, [&] {
      // This is the paper's bound, with the terms that cancel for a large shape taken out.
      const Traced bound = 0.5 * x * x + d * (3 * (log1p(y) - y) - y * y * (3 + y));
      rejected = y <= -1 || log(u) >= bound;
    });
  });
  Traced decay = var(0.0);
  if_(shape < 1, [&] { decay = -log(positive_fraction(stream)); });
  return {d * (1 + step) * square(1 + step), decay};
}

Traced draw_gamma(Stream stream, const Traced& shape) {
  const Gamma parts = gamma_parts(stream, shape);
  Traced result = var(parts.body);
  if_(shape < 1, [&] { result = parts.body * exp(-parts.decay / shape); });
  return result;
}

Traced gamma_ratio(Stream stream, const Traced& a, const Traced& b) {
  const Gamma above = gamma_parts(stream, a);
  const Gamma below = gamma_parts(stream, b);
  const Traced least = minimum(a, b);
  Traced ratio = var(above.body / below.body);
  if_(least < 1,
      [&] { ratio = ratio * exp((below.decay * (least / b) - above.decay * (least / a)) / least); });
  return ratio;
}

/// Best and Fisher, "Efficient simulation of the von Mises distribution" (1979). It is written in the tangent
/// of half the angle, in which nothing cancels at any concentration.
Traced von_mises(Stream stream, const Traced& kappa) {
  const Traced gap = 0.5 + 0.25 / (hypot(kappa, 0.5) + kappa);
  const Traced width = sqrt(0.5 * gap / (0.5 * gap + kappa));
  Traced tangent = var(0.0);
  until_accepted([&](Traced& rejected) {
    const Traced t = width * tan(pi * (stream.random() - 0.5));
    const Traced c = gap + 2 * (kappa * t * t) / (1 + t * t);
    tangent = t;
    rejected = stream.random() > c * exp(1 - c);
  });
  return 2 * atan(tangent);
}

/// What Stirling's formula lacks of the logarithm of k!, for k of at least 1.
Traced stirling_error(const Traced& k) {
  const Traced r = 1 / k;
  const Traced s = r * r;
  Traced error = r * (1.0 / 12 - s * (1.0 / 360 - s * (1.0 / 1260 - s * (1.0 / 1680))));
  double factorial = 1;
  for (int small = 1; small <= 6; ++small) {
    const double n = small;
    factorial *= n;
    error = where(k == n, std::log(factorial / std::sqrt(2 * pi * n)) - n * (std::log(n) - 1), error);
  }
  return error;
}

/// The logarithm of the Poisson probability of `k`, which is `mean + excess`. Loader's saddle-point form
/// stays accurate where the usual one would subtract huge terms.
Traced log_poisson(const Traced& k, const Traced& mean, const Traced& excess) {
  return where(k == 0, -mean, excess - k * log1p(excess / mean) - 0.5 * log(2 * pi * k) - stirling_error(k));
}

/// Counts how many terms a fraction passes. `ratio(k)` is term k over the one before it.
template <class Ratio>
Traced search(Stream stream, const Traced& first, const Ratio& ratio) {
  Traced left = var(stream.random());
  Traced term = var(first);
  Traced k = var(0.0);
  while_([&] { return left >= term && term > least_term; },
         [&] {
           left = left - term;
           k = k + 1;
           term = term * ratio(k);
         });
  // A term of 0 lies beyond the last possible count.
  return astype(where(term > 0, k, k - 1), int64);
}

/// Hörmann's transformed rejection (1993), which has the same form for Poisson and binomial counts.
struct Hat {
  Traced a;
  Traced b;
  Traced centre;   ///< Where the hat lies, from the whole part of the mean.
  Traced squeeze;  ///< Below this height, the middle of the hat needs no test.
  Traced scale;
};

/// The offset from the whole part of the mean is drawn, so that a count above 2^53 keeps its last digits.
/// `rejects(offset, log_height)` is the full test.
template <class Rejects>
Traced count_under(Stream stream, const Hat& hat, const Traced& whole, const Rejects& rejects) {
  Traced offset = var(0.0);
  until_accepted([&](Traced& rejected) {
    const Traced u = positive_fraction(stream) - 0.5;
    const Traced v = positive_fraction(stream);
    const Traced edge = 0.5 - abs(u);
    offset = floor((2 * hat.a / edge + hat.b) * u + hat.centre);
    rejected = edge < 0.07 || v > hat.squeeze;
    if_(rejected, [&] {
      rejected = offset < -whole || rejects(offset, log(v * hat.scale / (hat.a / (edge * edge) + hat.b)));
    });
  });
  return astype(whole, int64) + astype(offset, int64);
}

Traced poisson(Stream stream, const Traced& mean) {
  Traced count = var(0, int64);
  const auto by_search = [&] {
    count = search(stream, exp(-mean), [&](const Traced& k) { return mean / k; });
  };
  const auto by_rejection = [&] {
    const Traced whole = floor(mean);
    const Traced part = mean - whole;
    const Traced b = 0.931 + 2.53 * sqrt(mean);
    const Hat hat{0.02483 * b - 0.059, b, part + 0.43, 0.9277 - 3.6224 / (b - 2),
                  1.1239 + 1.1328 / (b - 3.4)};
    count = count_under(stream, hat, whole, [&](const Traced& offset, const Traced& height) {
      return height > log_poisson(whole + offset, mean, offset - part);
    });
  };
  if_(mean >= least_rejected_mean, by_rejection, by_search);
  return count;
}

Traced binomial(Stream stream, const Traced& trials, const Traced& chance) {
  const Traced n = astype(trials, float64);
  const Traced p = minimum(chance, 1 - chance);
  const Traced mean = n * p;
  Traced count = var(0, int64);
  const auto by_search = [&] {
    const Traced odds = p / (1 - p);
    count = search(stream, exp(n * log1p(-p)), [&](const Traced& k) { return (n - k + 1) * odds / k; });
  };
  const auto by_rejection = [&] {
    const Traced whole = floor(mean);
    const Traced part = mean - whole;
    const Traced deviation = sqrt(mean * (1 - p));
    const Traced b = 1.15 + 2.53 * deviation;
    const Hat hat{0.0248 * b + 0.01 * p - 0.0873, b, part + 0.5, 0.92 - 4.2 / b,
                  (2.83 + 5.1 / b) * deviation};
    // Up to a factor, the probability is that of independent Poisson counts of successes and of failures.
    const auto weight = [&](const Traced& offset) {
      return log_poisson(whole + offset, mean, offset - part) +
             log_poisson(n - whole - offset, n - mean, part - offset);
    };
    count = count_under(stream, hat, whole, [&](const Traced& offset, const Traced& height) {
      return offset > n - whole || height > weight(offset) - weight(floor(part + p));
    });
  };
  if_(mean >= least_rejected_mean, by_rejection, by_search);
  return where(chance > 0.5, trials - count, count);
}

Traced formula(Sampler sampler, Stream stream, Given given) {
  switch (sampler) {
    case Sampler::gamma: return draw_gamma(stream, given[0]);
    case Sampler::scaled_log_gamma: {
      const Gamma parts = gamma_parts(stream, given[0]);
      return given[1] * log(parts.body) - parts.decay * (given[1] / given[0]);
    }
    case Sampler::beta: {
      const Traced odds = gamma_ratio(stream, given[0], given[1]);
      return where(odds < 1, odds / (1 + odds), 1 - 1 / (1 + odds));
    }
    case Sampler::gamma_ratio: return gamma_ratio(stream, given[0], given[1]);
    case Sampler::student: {
      const Gamma parts = gamma_parts(stream, given[0]);
      return stream.standard_normal() * sqrt(given[0] / parts.body) * exp(0.5 * parts.decay / given[0]);
    }
    case Sampler::von_mises: return von_mises(stream, given[0]);
    case Sampler::poisson: return poisson(stream, given[0]);
    case Sampler::binomial: return binomial(stream, given[0], given[1]);
    case Sampler::negative_binomial: break;
  }
  return poisson(stream, minimum(draw_gamma(stream, given[0]) * given[1], largest_poisson_mean));
}

std::vector<tracing::Value> trace(const void* sampler, std::span<const tracing::Value> arguments) {
  const std::vector<Traced> given(arguments.begin() + 1, arguments.end());
  const Traced result = formula(*static_cast<const Sampler*>(sampler), TracedGenerator(arguments[0]), given);
  return {tracing::read(result.handle())};
}

const tracing::Function& function_of(Sampler sampler) {
  const auto named = [](const char* name) {
    return tracing::Function(name, {.checks = false, .frozen = true});
  };
  // It is never destroyed, so that a thread may still draw while the process exits.
  static const auto* const functions =
      new std::array{named("gamma"),   named("dirichlet"),  named("beta"),
                     named("f"),       named("standard_t"), named("vonmises"),
                     named("poisson"), named("binomial"),   named("negative_binomial")};
  return functions->at(static_cast<std::size_t>(sampler));
}

}  // namespace

Array sample(Sampler sampler, random::Generator& generator, const Shape& shape,
             std::vector<Array> parameters) {
  std::vector<tracing::Argument> arguments{{.value = 0, .generator = &generator}};
  // A short last axis would leave most lanes of a vector idle, so the elements are then put in one row.
  constexpr std::int64_t least_row = 32;
  const bool flattens = shape.size() > 1 && shape[shape.size() - 1] < least_row;
  for (Array& parameter : parameters) {
    Array spread = broadcast_to(std::move(parameter), shape);
    arguments.push_back({flattens ? reshape(std::move(spread), -1) : std::move(spread)});
  }
  Array values = std::move(function_of(sampler).run({{trace, &sampler}, std::move(arguments)})[0]);
  return flattens ? reshape(std::move(values), shape) : values;
}

}  // namespace trine::detail
