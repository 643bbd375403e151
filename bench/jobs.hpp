// The jobs that the benchmark and the demo run, and how they are timed.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <trine/trine.hpp>

#include "bench/hand.hpp"

namespace trine::bench {

using Inputs = std::vector<Array>;

struct Job {
  Kind kind;
  std::string name;
  std::string size;
  std::int64_t points;             ///< Along the long axis.
  std::function<Inputs()> inputs;  ///< Stored on the default device, and the same on all.
  Array (*compute)(const Inputs&);
};

/// Each with `1 / divisor` of its full size.
std::vector<Job> jobs(std::int64_t divisor);

/// By the wall clock.
double milliseconds(const std::function<void()>& action);
/// Over as many runs as fit in `budget_ms`, but at least `least_runs`.
double median_milliseconds(const std::function<void()>& action, double budget_ms, int least_runs);

/// Builds the expression, allocates the result, computes it and waits for it.
Array run(const Job& job, const Inputs& inputs);

/// The largest difference, over the largest magnitude in the reference. It is worked out on the host.
double relative_difference(const Array& result, const Array& reference);
/// Far above rounding, and far below what one wrong element would give.
constexpr double agreement_limit = 1e-5;

}  // namespace trine::bench
