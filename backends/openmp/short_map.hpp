#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/openmp/tile_program.hpp"

namespace trine::openmp {

/// Runs a map over one short, dense row, on the stack. To set up a Machine would take longer than the work.
/// The kernels are the Machine's, and so are the bits.
class ShortMap {
 public:
  explicit ShortMap(const TileProgram& tiles);

  /// The longest row that it takes, which is 0 unless the program only loads real elements and computes.
  std::int64_t most_points() const { return most_points_; }
  void run(const trine_arguments& arguments) const;

 private:
  static constexpr std::size_t room_bytes = 16 << 10;
  static constexpr std::uint32_t no_operand = UINT32_MAX;

  /// Where a value's lanes are: in the room, or for whole chunks in its operand, if it has one.
  struct Home {
    std::size_t place = 0;
    std::size_t size = 0;
    std::ptrdiff_t chunk_step = 0;
    std::uint32_t operand = no_operand;
  };
  /// Without a kernel, it loads its result.
  struct Action {
    Compute compute;
    void* function;
    Home result;
    std::array<Home, 3> inputs;
  };
  /// One chunk that is filled for the whole launch, from a constant, a scalar or a repeated element.
  struct Repeated {
    trine_instruction instruction;
    Home home;
  };

  void run_chunks(char* room, void* const* data, std::int64_t first, int count) const;
  void run_tail(char* room, void* const* data, std::int64_t first, int count) const;

  const Kernels& kernels_;
  std::int64_t most_points_ = 0;
  int strip_lanes_ = 0;
  std::vector<Repeated> repeated_;
  std::vector<Action> actions_;
};

}  // namespace trine::openmp
