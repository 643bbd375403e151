// Rebuilds what a compiled function returned and stored, around the arrays and numbers of a replay.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <trine/recording.hpp>

#include "python/src/calls.hpp"

namespace trine::python {

/// What an instruction makes. The package's `_results.py` writes them.
enum class Making : std::uint8_t {
  constant,  ///< Its object.
  array,     ///< The outcome's next array. Its object is None, or for a scalar whether that is an element.
  number,    ///< The outcome's next number, with its object as the type.
  tuple,     ///< Of its operands.
  call,      ///< What its object gives for its operands.
};

class ResultForm {
 public:
  /// It borrows from the instructions, which must outlive its use. So it can be destroyed without the GIL.
  ResultForm(const nb::tuple& instructions, std::size_t result);

  /// Each instruction adds one to the values, which begin as those of the call's guards.
  nb::object build(recording::Outcome& outcome, std::vector<nb::object>& values) const;

 private:
  struct Instruction {
    Making making;
    nb::handle object;
    std::vector<std::size_t> operands;
  };

  std::vector<Instruction> instructions_;
  std::size_t result_;
};

}  // namespace trine::python
