// The driver of the benchmarks that run from C++.
// usage: trine-bench hand [BACKEND | JOB]...
//        trine-bench simulations [--compiled] [BACKEND]...
#include <algorithm>
#include <cstdio>
#include <exception>

#include <fmt/core.h>

#include "bench/benchmarks.hpp"

namespace trine::bench {
namespace {

/// The usable backends that the words name, or else all but serial. Takes the names out of the words.
Words take_backends(Words& words) {
  const std::vector<BackendInfo> all = backends();
  const auto is_named = [&](const BackendInfo& backend) {
    return std::ranges::count(words, backend.name) > 0;
  };
  const bool names_any = std::ranges::any_of(all, is_named);
  Words chosen;
  for (const BackendInfo& backend : all) {
    if (names_any ? !is_named(backend) : backend.name == "serial") continue;
    if (backend.devices.empty()) {
      fmt::print("\n{} is left out: {}\n", backend.name, backend.problem);
    } else {
      chosen.push_back(backend.name);
    }
    std::erase(words, backend.name);
  }
  return chosen;
}

bool run(const std::string& name, Words words) {
  const Words chosen = take_backends(words);
  if (name == "hand") return time_beside_hand(chosen, words);
#ifdef TRINE_HAND_OPENMP
  if (name == "simulations") return time_simulations(chosen, words);
#endif
  throw ValueError("'" + name + "' is not hand, or in a build with OpenMP, simulations");
}

}  // namespace
}  // namespace trine::bench

int main(int argc, char** argv) try {
  if (!trine::bench::run(argc > 1 ? argv[1] : "", {argv + std::min(argc, 2), argv + argc}))
    throw trine::Error("a result differs from the hand-written version's");
} catch (const std::exception& error) {
  std::fprintf(stderr, "trine-bench: %s\n", error.what());
  return 1;
}
