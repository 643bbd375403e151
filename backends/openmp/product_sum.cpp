#include "backends/openmp/product_sum.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;

// With at least this many results in a band, the offsets of a batch of terms fit in the scratch buffers.
constexpr int least_width = 8;
constexpr int terms_per_lane = 8;
static_assert(2 * terms_per_lane * (standard_lanes / least_width) <= TRINE_MAX_ACCUMULATORS * standard_lanes);

/// The second factor of a plain sum.
const void* one_of_size(std::size_t size) {
  static constexpr float narrow = 1;
  static constexpr double wide = 1;
  return size == sizeof narrow ? static_cast<const void*>(&narrow) : &wide;
}

/// The operand's offsets at `count` reduced points.
void list_offsets(const Launch& launch, int64_t* offsets, std::uint32_t operand, int64_t first, int count) {
  const std::size_t outermost = launch.tiles.program.kept_rank;
  const std::size_t last = support::rank_of(launch.tiles.program) - 1;
  const int64_t* extents = launch.arguments.extents;
  const int64_t* strides = launch.strides_of(operand);
  const int64_t stride = strides[last];
  for (int64_t done = 0; done < count;) {
    int64_t rest = first + done;
    int64_t offset = 0;
    int64_t run = count - done;
    for (std::size_t axis = last; axis > outermost; rest /= extents[axis--]) {
      const int64_t coordinate = rest % extents[axis];
      offset += coordinate * strides[axis];
      if (axis == last) run = std::min(run, extents[last] - coordinate);
    }
    offset += rest * strides[outermost];
    for (; run > 0; --run, offset += stride) offsets[done++] = offset;
  }
}

}  // namespace

ProductSum::ProductSum(const Launch& launch, bool along_rows, int width, int state_rows)
    : along_rows_(along_rows), state_rows_(state_rows) {
  const std::optional<Factors>& factors = launch.tiles.factors;
  if (!factors) return;
  operands_[0] = factors->first;
  operands_[1] = factors->second.value_or(factors->first);
  const trine_program& program = launch.tiles.program;
  if (along_rows) {
    applies_ = factors->second && program.reduced_rank == 1;
  } else if (program.kept_rank > 0) {
    if (launch.strides_of(operands_[0])[program.kept_rank - 1] != 1) std::swap(operands_[0], operands_[1]);
    applies_ = suits_across(launch, width);
  }
}

bool ProductSum::suits_across(const Launch& launch, int width) const {
  const std::size_t axis = launch.tiles.program.kept_rank - 1;
  const int64_t second_stride = launch.strides_of(operands_[1])[axis];
  // The interpreter has full vectors however short the rows are, and adds a plain sum's in place.
  return width >= (launch.tiles.factors->second ? least_width : chunk_lanes) &&
         launch.arguments.extents[axis] >= 4 && launch.strides_of(operands_[0])[axis] == 1 &&
         (second_stride == 0 || second_stride == 1);
}

void ProductSum::add_along(const Launch& launch, TileInterpreter& interpreter, const Tile& results,
                           int64_t first, int64_t end) const {
  const TileProgram& tiles = launch.tiles;
  const std::size_t axis = tiles.program.kept_rank;
  const auto size = static_cast<int64_t>(tiles.factors->size);
  const bool is_dense =
      launch.strides_of(operands_[0])[axis] == 1 && launch.strides_of(operands_[1])[axis] == 1;
  const auto source = [&](std::size_t factor, int64_t count) -> const char* {
    const std::uint32_t operand = operands_[factor];
    const int64_t* strides = launch.strides_of(operand);
    const int64_t offset = results.block(0, operand).offset + first * strides[axis];
    const auto* data = static_cast<const char*>(launch.arguments.data[operand]);
    if (strides[axis] == 1) return data + offset * size;
    char* lanes = interpreter.scratch(factor);
    tiles.moves[operand].load({lanes, nullptr}, data,
                              {0, 1, static_cast<int>(count), offset, 0, strides[axis]});
    return lanes;
  };
  for (int64_t count = 0; first < end; first += count) {
    count = is_dense ? end - first : std::min<int64_t>(end - first, standard_lanes);
    const char* a = source(0, count);
    const char* b = operands_[1] == operands_[0] ? a : source(1, count);
    tiles.factors->kernels.along(interpreter.first_member(), a, b, count);
  }
}

void ProductSum::add_across(const Launch& launch, TileInterpreter& interpreter, const Tile& results,
                            int64_t first, int64_t end) const {
  const Factors& factors = *launch.tiles.factors;
  void* const* data = launch.arguments.data;
  const int batch = state_rows_ * terms_per_lane;
  auto* offsets = reinterpret_cast<int64_t*>(interpreter.scratch(0));
  Terms terms{{data[operands_[0]], factors.second ? data[operands_[1]] : one_of_size(factors.size)},
              {offsets, offsets + batch},
              0,
              state_rows_,
              results.count()};
  if (!factors.second) std::fill_n(offsets + batch, std::min<int64_t>(batch, end - first), 0);
  for (; first < end; first += batch) {
    terms.count = static_cast<int>(std::min<int64_t>(batch, end - first));
    list_offsets(launch, offsets, operands_[0], first, terms.count);
    if (factors.second) list_offsets(launch, offsets + batch, operands_[1], first, terms.count);
    for (std::size_t index = 0; index < results.block_count(); ++index) {
      factors.kernels.across(interpreter.first_member(), terms, results.block(index, operands_[0]),
                             factors.second ? results.block(index, operands_[1]) : Block{});
    }
  }
}

}  // namespace trine::openmp
