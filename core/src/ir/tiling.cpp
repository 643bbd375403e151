#include "ir/tiling.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "support/program_info.hpp"

namespace trine::ir {
namespace {

using std::int64_t;

constexpr int64_t tile_height = 32;
constexpr int64_t tile_width = 64;
// Each column of a tile lies in a page of its own. A CPU remembers few pages, so it reads more from each.
constexpr int64_t tall_tile_height = 256;
// With shorter rows, the lines that a row reads are still in the cache for the next.
constexpr int64_t least_row = 4 * tile_width;
// Fewer points that lie far apart would make slabs too small to be worth their launches.
constexpr int64_t least_points_for_slabs = int64_t{1} << 30;

/// The axis along which an operand is contiguous, if it takes a new cache line at each step along `across`.
std::optional<int64_t> transposed_axis(const Domain& domain, std::span<const Placement> placements,
                                       int64_t across) {
  for (const Placement& placement : placements) {
    if (std::abs(placement.strides[across]) < tile_height) continue;
    for (const int64_t axis : domain.order) {
      if (std::abs(placement.strides[axis]) == 1 && domain.extents[axis] >= tile_height) return axis;
    }
  }
  return std::nullopt;
}

/// Moves the points from `first` on along the axis to a piece of their own.
Piece cut_off(const Program& program, Piece& piece, int64_t axis, int64_t first) {
  Piece rest = piece;
  rest.domain.extents[axis] -= first;
  piece.domain.extents[axis] = first;
  for (std::size_t operand = 0; operand < rest.placements.size(); ++operand) {
    Placement& placement = rest.placements[operand];
    const auto size = static_cast<int64_t>(support::element_size(program.operands[operand]));
    placement.address = static_cast<char*>(placement.address) + first * placement.strides[axis] * size;
  }
  return rest;
}

/// Takes `length` steps along the axis in a new, innermost one.
void split(Piece& piece, int64_t axis, int64_t length) {
  piece.domain.order.push_back(std::ssize(piece.domain.extents));
  piece.domain.extents.push_back(length);
  piece.domain.extents[axis] /= length;
  for (Placement& placement : piece.placements) {
    placement.strides.push_back(placement.strides[axis]);
    placement.strides[axis] *= length;
  }
}

/// A GPU's thread takes several points in turn. If it cannot write them as one vector, they should lie apart,
/// so that neighbouring threads fill whole cache lines together.
bool gains_from_interleaving(const Program& program, std::span<const Placement> placements, int64_t across) {
  if (program.has_loop()) return false;  // Then a thread takes one point.
  return std::ranges::any_of(program.sinks, [&](const trine_sink& sink) {
    const Placement& rows = placements[sink.operand];
    return rows.strides[across] == 1 &&
           !rows_are_aligned(program.operands[sink.operand], rows.address, rows.strides, across);
  });
}

/// Walks each row of a tile in fours that lie a quarter of it apart.
void interleave_rows(Piece& piece) {
  Shape& order = piece.domain.order;
  const std::size_t row = order.size() - 1;
  split(piece, order[row], tile_width / 4);
  std::swap(order[row], order[row + 1]);
}

bool can_be_split(const Program& program, std::size_t rank) {
  const trine_program view = program.view();
  // An operand without memory has no address that could carry the start of an edge.
  return program.accumulators.empty() && !support::body_has(view, TRINE_OP_scatter) &&
         std::ranges::count(program.operands, 0, &trine_operand::components) == 0 && rank <= TRINE_MAX_RANK &&
         support::argument_words(rank, view.operand_count, view.scalar_count) <= TRINE_MAX_ARGUMENT_WORDS;
}

/// Nothing, unless the launch is large and transposes.
std::vector<Piece> tiled(const Program& program, const Domain& domain, std::span<const Placement> placements,
                         bool on_host) {
  if (domain.order.size() < 2 || detail::element_count(domain.extents) < least_tiled_points) return {};
  int64_t across = 0;
  for (const int64_t axis : domain.order) across = domain.extents[axis] > 1 ? axis : across;
  const std::optional<int64_t> down = transposed_axis(domain, placements, across);
  if (!down || domain.extents[across] < least_row) return {};
  const bool interleaves = !on_host && gains_from_interleaving(program, placements, across);
  if (!can_be_split(program, domain.extents.size() + (interleaves ? 3 : 2))) return {};

  std::vector<Piece> pieces{{domain, {placements.begin(), placements.end()}}};
  for (const auto& [axis, length] : {std::pair(*down, tile_height), std::pair(across, tile_width)}) {
    const int64_t extent = domain.extents[axis];
    if (extent % length != 0) pieces.push_back(cut_off(program, pieces[0], axis, extent - extent % length));
  }
  const auto tile = [&](Piece& piece, int64_t height) {
    split(piece, *down, height);
    split(piece, across, tile_width);
    if (interleaves) interleave_rows(piece);
  };
  const int64_t rows = pieces[0].domain.extents[*down];
  const int64_t height = on_host && rows >= tall_tile_height ? tall_tile_height : tile_height;
  if (rows % height != 0) {
    pieces.push_back(cut_off(program, pieces[0], *down, rows - rows % height));
    tile(pieces.back(), tile_height);
  }
  tile(pieces[0], height);
  return pieces;
}

/// Nothing, unless a large launch on the host has rows too short to fill a vector. It
/// then goes down bands of those rows, a column at a time.
std::vector<Piece> banded(const Program& program, const Domain& domain,
                          std::span<const Placement> placements) {
  constexpr int64_t longest_row = 8;
  constexpr int64_t band = 512;
  if (domain.order.size() < 2 || detail::element_count(domain.extents) < least_tiled_points) return {};
  std::size_t place = domain.order.size() - 1;
  int64_t row = 1;
  for (; place > 0 && row * domain.extents[domain.order[place]] <= longest_row; --place)
    row *= domain.extents[domain.order[place]];
  const int64_t down = domain.order[place];
  const int64_t rows = domain.extents[down];
  // A backend can transpose plain rows of one axis in its registers.
  const auto short_axes = std::count_if(domain.order.begin() + place + 1, domain.order.end(),
                                        [&](int64_t axis) { return domain.extents[axis] > 1; });
  const auto is_dense = [&](const Placement& placement) {
    return placement.strides[down] == 0 || std::abs(placement.strides[down]) == row;
  };
  const bool gathers = support::body_has(program.view(), TRINE_OP_gather);
  if (rows < 4 * band || short_axes < (gathers ? 1 : 2) ||
      (!gathers && std::ranges::all_of(placements, is_dense)) ||
      !can_be_split(program, domain.extents.size() + 1))
    return {};
  std::vector<Piece> pieces{{domain, {placements.begin(), placements.end()}}};
  if (rows % band != 0) pieces.push_back(cut_off(program, pieces[0], down, rows - rows % band));
  split(pieces[0], down, band);
  return pieces;
}

/// The axis whose halving does most to shorten the piece's reach, while that may need 64-bit indices.
std::optional<int64_t> axis_to_halve(const Piece& piece) {
  Shape spans;
  for (std::size_t axis = 0; axis < piece.domain.extents.size(); ++axis) {
    int64_t stride = 0;
    for (const Placement& each : piece.placements) stride = std::max(stride, std::abs(each.strides[axis]));
    spans.push_back((piece.domain.extents[axis] - 1) * stride);
  }
  if (std::accumulate(spans.begin(), spans.end(), int64_t{1}) < narrow_limit) return std::nullopt;
  return std::ranges::max_element(spans) - spans.begin();
}

std::vector<Piece> slabs(const Program& program, Piece whole) {
  std::vector<Piece> pieces{std::move(whole)};
  for (std::size_t place = 0; place < pieces.size(); ++place) {
    while (const std::optional<int64_t> axis = axis_to_halve(pieces[place])) {
      const int64_t half = pieces[place].domain.extents[*axis] / 2;
      // A cut at a round place keeps the rest aligned.
      pieces.push_back(cut_off(program, pieces[place], *axis, half < 256 ? half : half / 256 * 256));
    }
  }
  return pieces;
}

}  // namespace

std::vector<Piece> pieces_of(const Program& program, const Domain& domain,
                             std::span<const Placement> placements, bool on_host) {
  if (on_host) {
    if (std::vector<Piece> bands = banded(program, domain, placements); !bands.empty()) return bands;
  }
  if (on_host || detail::element_count(domain.extents) < least_points_for_slabs ||
      !can_be_split(program, domain.extents.size()))
    return tiled(program, domain, placements, on_host);
  std::vector<Piece> pieces;
  for (const Piece& slab : slabs(program, {domain, {placements.begin(), placements.end()}})) {
    const std::vector<Piece> tiles = tiled(program, slab.domain, slab.placements, on_host);
    if (tiles.empty()) pieces.push_back(slab);
    pieces.insert(pieces.end(), tiles.begin(), tiles.end());
  }
  return pieces;
}

}  // namespace trine::ir
