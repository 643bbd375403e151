// The numbers of a recorded call: how each variable comes from the arguments, and which must keep its value.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <trine/recording.hpp>

#include "replay/signature.hpp"

namespace trine::detail {

struct Tape {
  struct Derivation {
    recording::Formula formula;
    std::vector<std::uint32_t> operands;
    std::uint32_t result;
  };
  /// Commands get the number in this dtype.
  struct Use {
    std::uint32_t number;
    DType dtype;
    std::uint32_t parameter;
  };
  /// All that the call has drawn from one generator.
  struct Draws {
    const random::Generator* generator;
    std::uint64_t first;
    std::uint64_t count;
    std::uint32_t parameter;  ///< That of its counter. The seed has the next.
  };

  /// Gives the numbers of a call with these arguments, and fills the uses' parameters. Returns false if the
  /// recording does not serve that call. It runs the front end's formulas, so no lock may be held.
  bool play(std::span<const Scalar> arguments, ShortList<Scalar>& played,
            std::span<std::uint64_t> parameters) const;
  /// Advances the generators, and fills their parameters.
  void draw(std::span<std::uint64_t> parameters) const;
  /// Takes that back, unless another thread has drawn since.
  void undo_draws(std::span<const std::uint64_t> parameters) const;

  std::int64_t bytes() const;

  std::vector<Scalar>
      numbers;  ///< As they were. The arguments come first, and constants are among the others.
  std::vector<Derivation> derivations;
  std::vector<std::uint32_t> pinned;
  std::vector<Use> uses;
  std::vector<Draws> draws;
};

}  // namespace trine::detail
