#include "replay/check.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/runtime.hpp>

#include "base/fail.hpp"
#include "graph/evaluate.hpp"
#include "runtime/counters.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {
namespace {

/// The arrays through which a call may write.
std::vector<Array> written_arrays(const Entry& entry, const recording::Call& call,
                                  std::span<const Slot> slots) {
  std::vector<Array> arrays;
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    if (!entry.is_written[slot]) continue;
    Storage& storage = *slots[slot].storage;
    const std::size_t before = arrays.size();
    for (const Array& array : call.arrays) {
      if (peek(array).storage == &storage && array.writable()) arrays.push_back(array);
    }
    if (arrays.size() > before) continue;
    arrays.push_back(make_handle(whole_of(storage), true, nullptr));
    const RuntimeLock lock;
    ++storage.handles;
  }
  return arrays;
}

std::vector<Array> copies_of(std::span<const Array> arrays) {
  std::vector<Array> copies;
  for (const Array& array : arrays) eval(copies.emplace_back(copy(array)));
  return copies;
}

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
  const std::vector<Array> written = written_arrays(entry, call, slots);
  const std::vector<Array> before = copies_of(written);
  recording::Outcome replayed;
  bool has_failed = false;
  try {
    if (!entry.replay(call, slots, replayed)) return std::nullopt;
  } catch (const Error&) {
    has_failed = true;
  }
  // The function may write to a result that is a view of an argument.
  const std::vector<Array> after = copies_of(written);
  const std::vector<Array> results = copies_of(replayed.arrays);
  for (std::size_t place = 0; place < written.size(); ++place) copyto(written[place], before[place]);
  entry.tape.undo_draws();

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
