// A running total of the mask ranks its true elements. If they are few, each rank is then looked for among
// the totals; if they are many, each element stores its position at its rank.
//
// A long mask is read as words of eight bytes, and unless much of it is true only the words are ranked, which
// takes an eighth of the memory and of the scan. Each rank then finds its word, and its byte in that word.
//
// In host memory, one plain loop over the words is quicker than all those passes, unless the mask is so long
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
#include <trine/manipulation.hpp>
#include <trine/recording.hpp>
#include <trine/reduction.hpp>
#include <trine/runtime.hpp>
#include <trine/sorting.hpp>

#include "array/routine.hpp"
#include "array/transfer.hpp"
#include "ops/offsets.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr const char* operation = "nonzero";
/// A word times this has in each byte the sum of its bytes up to that one.
constexpr std::int64_t each_byte = 0x0101010101010101;

/// Whether words save more than their further launches cost.
bool is_long(const Array& mask) { return mask.size() >= 1 << 22; }

/// Whether looking for each rank among the totals is quicker than a scatter from each total.
bool are_few(std::int64_t count, const Array& totals) {
  return count <= totals.size() / 16 || totals.size() <= 256;
}

Array search_ranks(const Array& totals, std::int64_t count) {
  return searchsorted(totals, arange(count, int64, totals.device()), Side::right);
}

/// An array of `count` elements from `make`, in which each true element has stored its position at its rank.
Array scatter_positions(const Array& mask, Array ranks, std::int64_t count,
                        Array (*make)(const Shape&, DType, Device)) {
  const auto points = [&] { return arange(mask.size(), int64, mask.device()); };
  // The others write to spare elements at the end, and the same value, so that their order is immaterial.
  // Each stretch has its own, or threads would fight for one cache line.
  constexpr int stretch_bits = 10;
  const Array found = make(count + (mask.size() >> stretch_bits) + 1, int64, mask.device());
  scatter_at_pending(found, where(mask, std::move(ranks), (points() >> stretch_bits) + count),
                     where(mask, points(), 0), operation);
  return found[Slice{0, count}];
}

Array positions_by_elements(Array mask) {
  const Array bytes = ravel(copy(std::move(mask)));
  const Array totals = cumulative_sum(bytes);
  const auto count = totals[-1].item<std::int64_t>();
  return are_few(count, totals) ? search_ranks(totals, count)
                                : scatter_positions(bytes, totals - 1, count, empty);
}

Array sum_of_bytes(Array words) { return (std::move(words) * each_byte) >> 56; }

/// Which byte of each word is the last true one but `later`.
Array byte_before(Array words, Array later) {
  const Array sums = std::move(words) * each_byte;
  // A byte keeps its flag if its sum is below that of the byte which is sought.
  constexpr int flag_bit = 6;
  Array flagged = ((sums >> 56) - std::move(later) + ((1 << flag_bit) - 1)) * each_byte - sums;
  return sum_of_bytes((std::move(flagged) >> flag_bit) & each_byte);
}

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
  const Device device = mask.device();
  const std::int64_t size = mask.size();
  const Array bytes = padded_bytes(std::move(mask));
  const std::int64_t word_count = bytes.size() / 8;
  const Array words = make_view(bytes, {state_of(bytes).storage, 0, {word_count}, {1}, int64});
  const Array counts = astype(sum_of_bytes(words), uint8);
  const Array totals = cumulative_sum(counts, {.dtype = int64});
  const auto count = totals[-1].item<std::int64_t>();
  if (const Array elements = bytes[Slice{0, size}]; count > size / 3)
    return scatter_positions(elements, cumulative_sum(elements) - 1, count, empty);
  // Each word marks its first rank, and the ranks up to the next mark are its too.
  const Array word = are_few(count, totals)
                         ? search_ranks(totals, count)
                         : cumulative_max(scatter_positions(counts > 0, totals - counts, count, zeros));
  Array later = gather_at(totals, word, operation) - arange(count, int64, device) - 1;
  return word * 8 + byte_before(gather_at(words, word, operation), std::move(later));
}

}  // namespace

Array detail::true_positions(Array mask) {
  if (mask.size() == 0) return empty({0}, int64, mask.device());
  // A recording would not see the host's loop.
  if (!is_long(mask) && mask.device().uses_host_memory() && !recording::is_on())
    return positions_on_host(std::move(mask));
  Array found = is_long(mask) ? positions_by_words(std::move(mask)) : positions_by_elements(std::move(mask));
  eval(found);  // So that the totals are freed.
  return found;
}

std::vector<Array> nonzero(Array x) {
  const Shape shape = x.shape();
  if (shape.empty()) throw ShapeError("nonzero: a 0-d array has no positions");
  const Array flat = true_positions(in_dtype(std::move(x), bool_));
  if (shape.size() == 1) return {flat};
  const Shape strides = row_major_strides(shape);
  std::vector<Array> positions;
  positions.reserve(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    positions.push_back(floor_divide(flat, strides[axis]) % shape[axis]);
  return positions;
}

}  // namespace trine
