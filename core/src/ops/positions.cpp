// A running total of the mask ranks its true elements. If they are few, each rank is then looked for among
// the totals; if they are many, each element stores its position at its rank.
//
// A long mask is read as words of eight bytes, and only the words are ranked, which takes an eighth of the
// memory and of the scan. Both ways read a private copy of the mask, so that the positions are in range even
// if another thread is writing it.
#include "ops/positions.hpp"

#include <cstdint>
#include <utility>
#include <vector>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/error.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/runtime.hpp>
#include <trine/sorting.hpp>

#include "ops/offsets.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr const char* operation = "nonzero";
/// Below this many elements, the further launches that words need cost more than they save.
constexpr std::int64_t long_mask = 1 << 16;
/// A word times this has in each byte the sum of its bytes up to that one.
constexpr std::int64_t each_byte = 0x0101010101010101;

/// Whether looking for each rank is quicker than a scatter of all the elements.
bool are_few(std::int64_t count, std::int64_t size) { return count <= size / 16 || size <= 256; }

Array sum_of_bytes(Array words) { return (std::move(words) * each_byte) >> 56; }

/// `ranks` counts the true elements before each true one.
Array scatter_positions(const Array& mask, Array ranks, std::int64_t count) {
  const auto points = [&] { return arange(mask.size(), int64, mask.device()); };
  // The others write to spare elements at the end, and the same value, so that their order is immaterial.
  // Each stretch has its own, or threads would fight for one cache line.
  constexpr int stretch_bits = 10;
  const Array found = empty(count + (mask.size() >> stretch_bits) + 1, int64, mask.device());
  scatter_at_pending(found, where(mask, std::move(ranks), (points() >> stretch_bits) + count),
                     where(mask, points(), 0), operation);
  return found[Slice{0, count}];
}

Array positions_by_elements(Array mask) {
  const Array bytes = ravel(copy(std::move(mask)));
  const Array totals = cumulative_sum(bytes);
  const auto count = totals[-1].item<std::int64_t>();
  if (!are_few(count, bytes.size())) return scatter_positions(bytes, totals - 1, count);
  return searchsorted(totals, arange(count, int64, bytes.device()), Side::right);
}

/// Which byte of each word is the last true one but `later`.
Array byte_before(Array words, Array later) {
  const Array sums = std::move(words) * each_byte;
  // A byte keeps its flag if its sum is below that of the byte which is sought.
  constexpr int flag_bit = 6;
  Array flagged = ((sums >> 56) - std::move(later) + ((1 << flag_bit) - 1)) * each_byte - sums;
  return sum_of_bytes((std::move(flagged) >> flag_bit) & each_byte);
}

Array positions_by_words(Array mask) {
  const Device device = mask.device();
  const Shape shape = mask.shape();
  const std::int64_t size = mask.size();
  const std::int64_t word_count = (size + 7) / 8;
  const Array bytes = empty(word_count * 8, bool_, device);
  reshape(bytes[Slice{0, size}], shape).assign(std::move(mask));
  bytes[Slice{size}] = false;
  eval(bytes);
  const Array words = make_view(bytes, {state_of(bytes).storage, 0, {word_count}, {1}, int64});
  const Array totals = cumulative_sum(astype(sum_of_bytes(words), uint8), {.dtype = int64});
  const auto count = totals[-1].item<std::int64_t>();
  if (are_few(count, size)) {
    const Array word = searchsorted(totals, arange(count, int64, device), Side::right);
    Array later = gather_at(totals, word, operation) - arange(count, int64, device) - 1;
    return word * 8 + byte_before(gather_at(words, word, operation), std::move(later));
  }
  const auto word = [&] { return arange(size, int64, device) >> 3; };
  Array from_here = gather_at(words, word(), operation) >> ((arange(size, int64, device) & 7) << 3);
  return scatter_positions(bytes[Slice{0, size}],
                           gather_at(totals, word(), operation) - sum_of_bytes(std::move(from_here)), count);
}

}  // namespace

Array detail::true_positions(Array mask) {
  if (mask.size() == 0) return empty({0}, int64, mask.device());
  Array found =
      mask.size() < long_mask ? positions_by_elements(std::move(mask)) : positions_by_words(std::move(mask));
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
