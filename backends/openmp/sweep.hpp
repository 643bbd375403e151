#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "backends/openmp/tile_interpreter.hpp"

namespace trine::openmp {

/// Consecutive points. One with none ends a sweep.
struct Span {
  std::int64_t first;
  int count;
};

/// Evaluates one tile after another. With `prefetches` it always knows the next, so that its memory can be
/// asked for early.
class Sweep {
 public:
  Sweep(const Launch& launch, const ThreadArguments& arguments, Axes axes, bool prefetches, Arena& arena)
      // The compiled body relies on how the operands walk along the innermost axis.
      : interpreter(launch, arguments,
                    axes == Axes::kept_then_reduced || launch.tiles.program.reduces_innermost == 0, arena),
        current_(launch.tiles.program, arguments, axes, arena) {
    if (prefetches) upcoming_.emplace(launch.tiles.program, arguments, axes, arena);
  }

  /// Calls `consume(tile)` after the body has run on each span that `next_span()` gives.
  template <class NextSpan, class Consume>
  void run(const NextSpan& next_span, const Consume& consume) {
    const auto advance = [&](Tile& tile) {
      const Span span = next_span();
      if (span.count > 0) tile.move_to(span.first, span.count);
      return span.count > 0;
    };
    Tile* tile = &current_;
    Tile* next = upcoming_ ? &*upcoming_ : tile;
    for (bool has_more = advance(*tile); has_more; std::swap(tile, next)) {
      const bool looks_ahead = upcoming_ && advance(*next);
      if (interpreter.evaluate(*tile, looks_ahead ? next : nullptr)) consume(*tile);
      has_more = upcoming_ ? looks_ahead : advance(*next);
    }
  }

  TileInterpreter interpreter;

 private:
  Tile current_;
  std::optional<Tile> upcoming_;
};

}  // namespace trine::openmp
