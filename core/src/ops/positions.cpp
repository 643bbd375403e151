// A mask is read as words of eight bytes. A running total of the words' counts gives the rank of each word's
// first true element, and each word then stores its positions from there.
//
// In host memory, one plain loop over the words is quicker than those passes, unless the mask is so long
// that many threads could share them.
//
// All of this reads a private copy of the mask, so that the positions are in range even if another thread is
// writing it.
#include "ops/positions.hpp"

#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/error.hpp>
#include <trine/kernel.hpp>
#include <trine/manipulation.hpp>
#include <trine/recording.hpp>
#include <trine/reduction.hpp>
#include <trine/runtime.hpp>
#include <trine/sorting.hpp>

#include "array/routine.hpp"
#include "array/transfer.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr const char* operation = "nonzero";
/// A word times this has in each byte the sum of its bytes up to that one.
constexpr std::int64_t each_byte = 0x0101010101010101;

constexpr std::int64_t least_for_threads = 1 << 22;

/// An evaluated copy of the mask's elements, filled up to whole words.
Array padded_bytes(Array mask) {
  const Shape shape = mask.shape();
  const std::int64_t size = mask.size();
  Array bytes = empty((size + 7) / 8 * 8, bool_, mask.device());
  reshape(bytes[Slice{0, size}], shape).assign(std::move(mask));
  bytes[Slice{size}] = false;
  eval(bytes);
  return bytes;
}

Array positions_on_host(Array mask) {
  const Array padded = padded_bytes(std::move(mask));
  const std::int64_t size = padded.size();
  const auto* bytes = static_cast<const std::uint8_t*>(settled_address(padded));
  const auto word_at = [&](std::int64_t first) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes + first, sizeof word);
    return word & each_byte;  // An array from `empty` may hold any bytes.
  };
  std::int64_t count = 0;
  for (std::int64_t first = 0; first < size; first += 8)
    count += static_cast<std::int64_t>((word_at(first) * each_byte) >> 56);
  // Every element writes its position, which spares a branch. The last ones may need a spare place.
  const Array found = fresh({count + 1}, int64, padded, operation);
  auto* next = static_cast<std::int64_t*>(settled_address(found));
  for (std::int64_t first = 0; first < size; first += 8) {
    if (word_at(first) == 0) continue;
#pragma GCC unroll 8
    for (std::int64_t byte = 0; byte < 8; ++byte) {
      *next = first + byte;
      next += bytes[first + byte] & 1U;
    }
  }
  return found[Slice{0, count}];
}

Array positions_by_words(Array mask) {
  static const auto store =
      kernel(operation,
             [](auto place, auto words, auto totals, auto found) {
               const Traced word = words(place) & each_byte;
               const Traced end = var(totals(place), int64);
               Traced rank = var(end - ((word * each_byte) >> 56), int64);
               // A false element's position is overwritten by the next, so a branch is seldom guessed wrong.
               for (int byte = 0; byte < 8; ++byte) {
                 if_(rank < end, [&] { found(rank) = astype(place, int64) * 8 + byte; });
                 rank += (word >> (8 * byte)) & 1;
               }
             },
             {.checks = false, .frozen = true});
  const Array bytes = padded_bytes(std::move(mask));
  const Array words = make_view(bytes, {state_of(bytes).storage, 0, {bytes.size() / 8}, {1}, int64});
  const Array totals =
      cumulative_sum(astype(((words & each_byte) * each_byte) >> 56, uint8), {.dtype = int64});
  Array found = fresh(totals[-1].item<std::int64_t>(), int64, bytes, operation);
  if (found.size() > 0) store(words.size(), words, totals, found);
  return found;
}

}  // namespace

Array detail::true_positions(Array mask) {
  if (mask.size() == 0) return empty({0}, int64, mask.device());
  // A recording would not see the host's loop.
  const bool is_for_one_core = mask.device().uses_host_memory() && !recording::is_on() &&
                               (mask.size() < least_for_threads || mask.device().info().threads <= 2);
  return is_for_one_core ? positions_on_host(std::move(mask)) : positions_by_words(std::move(mask));
}

std::vector<Array> nonzero(Array x) {
  const Shape shape = x.shape();
  if (shape.empty()) throw ShapeError("nonzero: a 0-d array has no positions");
  const Array flat = true_positions(in_dtype(std::move(x), bool_));
  if (shape.size() == 1) return {flat};
  std::vector<Array> positions(shape.size(), flat);
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    positions[axis - 1] = floor_divide(positions[axis], shape[axis]);
    positions[axis] = positions[axis] - positions[axis - 1] * shape[axis];
  }
  return positions;
}

}  // namespace trine
