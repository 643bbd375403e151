#include "replay/check.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>
#include <trine/runtime.hpp>

#include "base/fail.hpp"
#include "replay/backup.hpp"
#include "runtime/counters.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {
namespace {

bool carries_failure(const Array& array) {
  const BackendScope scope;
  return peek(array).storage->faults.any_failed(true);
}

bool agree(const Array& replayed, const Array& plain, bool is_repeatable) {
  if (replayed.dtype() != plain.dtype() || replayed.shape() != plain.shape()) return false;
  if (array_equal(replayed, plain, true)) return true;
  if (is_repeatable) return false;
  // Atomic updates come in any order. That moves floats a little, and may move integers anywhere.
  if (!is_inexact(plain.dtype())) return true;
  const auto largest = max(where(isfinite(plain), abs(plain), 0)).item<double>();
  return allclose(replayed, plain,
                  {.atol = std::sqrt(epsilon_of(plain.dtype())) * largest, .equal_nan = true});
}

}  // namespace

std::optional<recording::Outcome> replay_and_check(const Entry& entry, const recording::Call& call,
                                                   std::span<const Slot> slots, const recording::Body& body,
                                                   const std::string& name) {
  const Backup before(call.arrays, slots, entry.is_written);
  const std::span<const Array> written = before.arrays();
  recording::Outcome replayed;
  Entry::Values values;
  bool has_failed = false;
  try {
    if (!entry.replay(call, slots, replayed, values)) return std::nullopt;
  } catch (const Error&) {
    has_failed = true;
  }
  // The function may write to a result that is a view of an argument.
  const std::vector<Array> after = copies_of(written);
  const std::vector<Array> results = copies_of(replayed.arrays);
  before.restore();
  entry.tape.undo_draws(values);

  recording::Outcome plain = body.run(call.numbers);
  const auto refuse = [&](const std::string& what) {
    fail<ValidationError>("{}: a replay disagrees with a plain run of the function, in {}", name, what);
  };
  // A replay may raise a failed check sooner than the function does.
  eval(plain.arrays);
  if (has_failed || std::ranges::any_of(plain.arrays, carries_failure)) return plain;
  if (results.size() != plain.arrays.size() ||
      !std::ranges::equal(replayed.numbers, plain.numbers, identical))
    refuse("what it returns");
  for (std::size_t place = 0; place < results.size(); ++place) {
    if (!agree(results[place], plain.arrays[place], entry.is_repeatable))
      refuse(fmt::format("result {}", place));
  }
  for (std::size_t place = 0; place < written.size(); ++place) {
    if (!agree(after[place], written[place], entry.is_repeatable))
      refuse(fmt::format("the array of shape {} that it writes", to_string(written[place].shape())));
  }
  ++counters.launches_validated;
  return plain;
}

}  // namespace trine::detail
