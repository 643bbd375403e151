// The benchmarks that run from C++. Each prints its tables, and returns whether all results agree.
#pragma once

#include <string>
#include <vector>

#include <trine/device.hpp>
#include <trine/error.hpp>

namespace trine::bench {

using Words = std::vector<std::string>;

/// The words name jobs; with none, all run.
bool time_beside_hand(const Words& backends, const Words& words);
/// The only word is `--compiled`, for just the steps that show `compile`.
bool time_simulations(const Words& backends, const Words& words);

}  // namespace trine::bench
