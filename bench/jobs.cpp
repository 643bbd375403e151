#include "bench/jobs.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

namespace trine::bench {
namespace {

/// Evenly spread from `low` to below `high`, by a hash of each position, in arithmetic that is exact
/// everywhere.
Array uniform(const Shape& shape, double low, double high, DType dtype, std::uint64_t seed) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  Array bits = arange(count, uint64) + (seed << 40U);
  for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 31)) * 0xd6e8feb86659fd93U;
  return reshape(astype(low + (bits >> 11) * (0x1p-53 * (high - low)), dtype), shape);
}

Inputs stored(Inputs inputs) {
  eval(inputs);
  synchronize();
  return inputs;
}

Array normal_cdf(const Array& x) { return 0.5 * (1 + erf(x * (1 / std::numbers::sqrt2))); }

Array black_scholes(const Inputs& inputs) {
  const Array& spot = inputs[0];
  const Array& strike = inputs[1];
  const Array& years = inputs[2];
  const Array spread = volatility * sqrt(years);
  const Array d1 = (log(spot / strike) + (rate + 0.5F * volatility * volatility) * years) / spread;
  return spot * normal_cdf(d1) - strike * exp(-rate * years) * normal_cdf(d1 - spread);
}

Array motion(const Inputs& frames) {
  const Array difference = maximum(frames[0], frames[1]) - minimum(frames[0], frames[1]);
  return sum(where(difference >= 10, difference, 0));
}

std::string short_count(std::int64_t count) {
  return count < 100'000 ? std::to_string(count) : fmt::format("{:.3g}M", static_cast<double>(count) / 1e6);
}

Job on_floats(Kind kind, const char* name, std::int64_t points,
              const std::vector<std::pair<double, double>>& ranges, Array (*compute)(const Inputs&)) {
  const auto inputs = [=] {
    Inputs arrays;
    for (const auto& [low, high] : ranges)
      arrays.push_back(uniform(points, low, high, float32, arrays.size()));
    return stored(arrays);
  };
  return {kind, name, short_count(points) + " f32", points, inputs, compute};
}

Job beamform_job(std::int64_t points) {
  const auto inputs = [=] {
    const Array data =
        uniform(points, -1, 1, float32, 0) + uniform(points, -1, 1, float32, 1) * std::complex(0.0, 1.0);
    return stored({data, uniform({channels, points}, 0, static_cast<double>(points), int64, 2),
                   uniform({channels, points}, 0, 1, float32, 3)});
  };
  return {Kind::beamform, "beamform", fmt::format("{} x {}", channels, short_count(points)),
          points,         inputs,     [](const Inputs& in) { return sum(in[0][in[1]] * in[2], 0); }};
}

Job motion_job(std::int64_t frames) {
  const Shape shape{frames, 1080, 1920, 3};
  const auto inputs = [=] {
    return stored({uniform(shape, 0, 256, uint8, 0), uniform(shape, 0, 256, uint8, 1)});
  };
  return {Kind::motion, "motion", fmt::format("{} x 1080p RGB", frames), frames * 1080 * 1920 * 3,
          inputs,       motion};
}

}  // namespace

std::vector<Job> jobs(std::int64_t divisor) {
  const auto millions = [&](std::int64_t count) { return count * 1'000'000 / divisor; };
  return {
      on_floats(Kind::add, "add", 1000, {{0, 1}, {0, 1}}, [](const Inputs& in) { return in[0] + in[1]; }),
      on_floats(Kind::add, "add", millions(32), {{0, 1}, {0, 1}},
                [](const Inputs& in) { return in[0] + in[1]; }),
      on_floats(Kind::pow, "pow", millions(100), {{0.5, 2}, {-2, 2}},
                [](const Inputs& in) { return pow(in[0], in[1]); }),
      on_floats(Kind::sin, "sin", millions(10), {{1, 1e7}}, [](const Inputs& in) { return sin(in[0]); }),
      on_floats(Kind::sum, "sum", millions(100), {{0, 1}}, [](const Inputs& in) { return sum(in[0]); }),
      on_floats(Kind::black_scholes, "Black-Scholes", millions(32), {{5, 30}, {1, 100}, {0.25, 10}},
                black_scholes),
      beamform_job(millions(1)),
      motion_job(std::max<std::int64_t>(16 / divisor, 1)),
  };
}

double milliseconds(const std::function<void()>& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median_milliseconds(const std::function<void()>& action, double budget_ms, int least_runs) {
  std::vector<double> times;
  for (double spent = 0; spent < budget_ms || std::ssize(times) < least_runs; spent += times.back()) {
    times.push_back(milliseconds(action));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

Array run(const Job& job, const Inputs& inputs) {
  Array result = job.compute(inputs);
  eval(result);
  synchronize();
  return result;
}

double relative_difference(const Array& result, const Array& reference) {
  double error = 0;
  double scale = 0;
  const auto compare = [&](const Array& ours, const Array& theirs) {
    const std::vector<double> actual = ours.to_vector<double>();
    const std::vector<double> expected = theirs.to_vector<double>();
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const double gap = std::abs(actual.at(i) - expected[i]);
      error = std::isnan(gap) ? INFINITY : std::max(error, gap);
      scale = std::max(scale, std::abs(expected[i]));
    }
  };
  compare(real(result), real(reference));
  if (reference.dtype() == complex64) compare(imag(result), imag(reference));
  return error / scale;
}

}  // namespace trine::bench
