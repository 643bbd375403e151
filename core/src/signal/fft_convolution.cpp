// A product of transforms gives a circular convolution. Along an axis on which the taps are few, the signal
// is cut into overlapping blocks, and the start of each result, which has wrapped around, is dropped. This is
// the overlap-save method: its transforms are short enough for a cache, and its blocks need no sums between
// them.
#include "signal/fft_convolution.hpp"

#include <algorithm>
#include <bit>

#include <trine/arrangement.hpp>
#include <trine/elementwise.hpp>
#include <trine/fft.hpp>

#include "array/orders.hpp"
#include "ops/excerpts.hpp"

namespace trine::detail {
namespace {

using std::int64_t;

/// How one axis is transformed.
struct Blocks {
  Blocks(int64_t extent, int64_t taps, int64_t start, int64_t wanted) {
    // At most a sixth of a block is wasted.
    length = static_cast<int64_t>(std::bit_ceil<std::uint64_t>(std::max<int64_t>(6 * taps, 256)));
    if (wanted > 2 * length) {
      dropped = taps - 1;
      kept = length - dropped;
      count = (wanted + kept - 1) / kept;
      first = start - dropped;
      return;
    }
    // What wraps around may land on the results before `start`. Real transforms prefer an even length.
    length = 2 * fft::next_fast_len((std::max(extent + taps - 1 - start, start + wanted) + 1) / 2, true);
    dropped = start;
    kept = wanted;
  }

  int64_t length;
  int64_t dropped;  ///< From the start of each block's result.
  int64_t kept;     ///< After those.
  int64_t count = 1;
  int64_t first = 0;  ///< The sample at which the first block begins.
};

}  // namespace

Array cropped(const Array& full, const Part& part) {
  std::vector<Index> kept;
  kept.reserve(part.shape.size());
  for (std::size_t axis = 0; axis < part.shape.size(); ++axis)
    kept.emplace_back(Slice{part.start[axis], part.start[axis] + part.shape[axis]});
  return full[kept];
}

Array convolve_by_fft(Array x, Array taps, AxisSet axes, Part part) {
  // Each transformed axis comes to count blocks, and a new last axis to run through a block.
  const std::size_t rank = part.shape.size();
  Shape inner;
  Shape lengths;
  Shape neighbours;
  Part inside = part;
  bool is_cut = false;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    part.start[axis] = 0;
    if (!contains(axes, axis)) continue;
    const Blocks blocks(x.shape()[axis], taps.shape()[axis], inside.start[axis], part.shape[axis]);
    if (blocks.count > 1)
      x = excerpt(x, axis, blocks.first, blocks.first + (blocks.count - 1) * blocks.kept + blocks.length);
    x = along(sliding_window_view(x, blocks.count > 1 ? blocks.length : x.shape()[axis], axis), axis,
              Slice{.step = blocks.kept});
    taps = sliding_window_view(taps, taps.shape()[axis], axis);
    neighbours.push_back(static_cast<int64_t>(axis + inner.size() + 1));
    inner.push_back(static_cast<int64_t>(rank + inner.size()));
    lengths.push_back(blocks.length);
    inside.start[axis] = 0;
    inside.shape[axis] = blocks.count;
    inside.start.push_back(blocks.dropped);
    inside.shape.push_back(blocks.kept);
    is_cut = is_cut || blocks.count > 1;
  }

  const fft::OptionsN options{.s = lengths, .axes = inner};
  const bool is_real = !is_complex(x.dtype());
  const auto forward = is_real ? fft::rfftn : fft::fftn;
  Array product = forward(row_major(std::move(x)), options) * forward(row_major(std::move(taps)), options);
  Array results = cropped((is_real ? fft::irfftn : fft::ifftn)(std::move(product), options), inside);

  Shape merged = leading(inside.shape, inner.size());
  for (std::size_t i = 0; i < inner.size(); ++i) merged[neighbours[i] - i - 1] *= inside.shape[inner[i]];
  results = cropped(reshape(moveaxis(std::move(results), inner, neighbours), merged), part);
  // Joining blocks has made a copy already.
  return is_cut ? row_major(std::move(results)) : copy(std::move(results));
}

}  // namespace trine::detail
