// Times small steps as they are, compiled and frozen, beside plain loops on one core.
#include "bench/compiled_steps.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "bench/hand_runge_kutta.hpp"
#include "bench/jobs.hpp"
#include "bench/turns.hpp"

namespace trine::bench {
namespace {

using std::cos, std::sin;

constexpr double h = time_step;
constexpr int steps = 1000;

constexpr auto oscillators_step = [](Array x, Array v, auto t) {
  const auto acceleration = [](const Array& at, const Array& speed, auto time) {
    return cos(time) - damping * speed - at - at * at * at;
  };
  const Array a1 = acceleration(x, v, t);
  const Array v2 = v + h / 2 * a1;
  const Array a2 = acceleration(x + h / 2 * v, v2, t + h / 2);
  const Array v3 = v + h / 2 * a2;
  const Array a3 = acceleration(x + h / 2 * v2, v3, t + h / 2);
  const Array v4 = v + h * a3;
  const Array a4 = acceleration(x + h * v3, v4, t + h);
  x += h / 6 * (v + 2 * v2 + 2 * v3 + v4);
  v += h / 6 * (a1 + 2 * a2 + 2 * a3 + a4);
};

constexpr auto lorenz_step = [](const Array& x, auto t) {
  const auto slope = [](const Array& y, auto time) {
    return (roll(y, -1) - roll(y, 2)) * roll(y, 1) - y + (forcing + sin(time));
  };
  const Array k1 = slope(x, t);
  const Array k2 = slope(x + h / 2 * k1, t + h / 2);
  const Array k3 = slope(x + h / 2 * k2, t + h / 2);
  const Array k4 = slope(x + h * k3, t + h);
  return x + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
};

std::vector<double> wave(std::int64_t size, double frequency) {
  return sin(arange(size) * frequency).to_vector<double>();
}

/// Gives `measure` a label, the function in each mode, and whether its results are still pending afterwards.
template <class Step, class Measure>
bool in_each_mode(const Step& step, const Measure& measure) {
  const bool plain = measure("plain", step, true);
  const bool compiled = measure("compiled", compile(step), false);
  return measure("frozen", compile(step, frozen), false) && compiled && plain;
}

bool measure_oscillators(std::int64_t size) {
  const std::vector<double> first_x = wave(size, 0.7);
  const std::vector<double> first_v = wave(size, 1.3);
  return in_each_mode(oscillators_step, [&](const char* mode, const auto& step, bool is_lazy) {
    std::vector<double> hand_x;
    std::vector<double> hand_v;
    const auto ours = [&] {
      const Array x = asarray(first_x);
      const Array v = asarray(first_v);
      for (int done = 0; done < steps; ++done) {
        step(x, v, done * h);
        if (is_lazy) eval(x, v);
      }
      return stack({x, v});
    };
    const auto theirs = [&] {
      hand_x = first_x;
      hand_v = first_v;
      for (int done = 0; done < steps; ++done) hand_oscillators_step(hand_x, hand_v, done * h);
    };
    return compare({fmt::format("Runge-Kutta, oscillators, {}", mode), std::to_string(size), steps, 1000},
                   ours, theirs, [&] {
                     return stack({asarray(hand_x), asarray(hand_v)});
                   });
  });
}

bool measure_lorenz(std::int64_t size) {
  const std::vector<double> first = wave(size, 0.7);
  return in_each_mode(lorenz_step, [&](const char* mode, const auto& step, bool is_lazy) {
    std::vector<double> hand_x;
    std::array<std::vector<double>, 5> work;
    work.fill(first);
    const auto ours = [&] {
      Array x = asarray(first);
      for (int done = 0; done < steps; ++done) {
        x = step(x, done * h);
        if (is_lazy) eval(x);
      }
      return x;
    };
    const auto theirs = [&] {
      hand_x = first;
      for (int done = 0; done < steps; ++done) hand_lorenz_step(hand_x, work, done * h);
    };
    return compare({fmt::format("Runge-Kutta, Lorenz 96, {}", mode), std::to_string(size), steps, 1000}, ours,
                   theirs, [&] { return asarray(hand_x); });
  });
}

/// The other side is the same expression on Trine's own arrays, not compiled.
bool measure_wrapped() {
  constexpr std::int64_t size = 1'000'000;
  constexpr int repeats = 10;
  const auto blend = [](Array out, const Array& a, const Array& b) {
    out.assign(a * b + 2 * (a - b) * (a + b));
  };
  const std::vector<double> a = wave(size, 0.7);
  const std::vector<double> b = wave(size, 1.3);
  const Array own_a = asarray(a);
  const Array own_b = asarray(b);
  Array own_out = empty(size);
  const auto theirs = [&] {
    for (int done = 0; done < repeats; ++done) {
      blend(own_out, own_a, own_b);
      eval(own_out);
    }
  };
  return in_each_mode(blend, [&](const char* mode, const auto& step, bool /*is_lazy*/) {
    std::vector<double> out(size);
    const auto ours = [&] {
      for (int done = 0; done < repeats; ++done) step(wrap(out), wrap(a), wrap(b));
      return wrap(out);
    };
    return compare({fmt::format("An expression, wrapped, {}", mode), std::to_string(size), repeats, 1000},
                   ours, theirs, [&] { return own_out; });
  });
}

}  // namespace

bool measure_compiled_steps() {
  print_heading("µs", "Loops");
  bool agreed = true;
  for (const std::int64_t size : {10'000, 100}) {
    agreed = measure_oscillators(size) && agreed;
    agreed = measure_lorenz(size) && agreed;
  }
  if (!default_device().uses_host_memory()) return agreed;
  print_heading("µs", "Unwrapped");
  return measure_wrapped() && agreed;
}

}  // namespace trine::bench
