#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <utility>

#include "backends/openmp/machine.hpp"
#include "backends/openmp/schedule.hpp"

namespace trine::openmp {

struct Span {
  std::int64_t first;
  int count;
};

/// Memory for one thread's short lists, so that a small launch need not allocate each.
class Room : public std::pmr::monotonic_buffer_resource {
 public:
  Room() : monotonic_buffer_resource(first_bytes_, sizeof first_bytes_, std::pmr::new_delete_resource()) {}

 private:
  std::byte first_bytes_[2048];
};

/// Evaluates one tile after another. With `prefetches` it always knows the next, so that its memory can be
/// asked for early.
class Sweep {
 public:
  Sweep(const Launch& launch, const ThreadArguments& arguments, bool reduced_first, bool prefetches)
      // The compiled body relies on how the operands walk along the innermost axis.
      : machine(launch.tiles, arguments,
                reduced_first && launch.tiles.program.reduces_innermost != 0 ? nullptr : &launch.compiled,
                room),
        current_(launch.tiles.program, arguments, reduced_first, room) {
    if (prefetches) upcoming_.emplace(launch.tiles.program, arguments, reduced_first, room);
  }

  /// Calls `consume(tile)` after the body has run on each `span(i)`.
  template <class SpanOf, class Consume>
  void run(std::int64_t first, std::int64_t end, const SpanOf& span, const Consume& consume) {
    const auto move = [&](Tile& tile, Span points) { tile.move_to(points.first, points.count); };
    Tile* tile = &current_;
    Tile* next = upcoming_ ? &*upcoming_ : nullptr;
    for (std::int64_t index = first; index < end; ++index) {
      if (index == first || next == nullptr) move(*tile, span(index));
      const bool looks_ahead = next != nullptr && index + 1 < end;
      if (looks_ahead) move(*next, span(index + 1));
      machine.evaluate(*tile, looks_ahead ? next : nullptr);
      consume(*tile);
      if (next != nullptr) std::swap(tile, next);
    }
  }

  Room room;
  Machine machine;

 private:
  Tile current_;
  std::optional<Tile> upcoming_;
};

}  // namespace trine::openmp
