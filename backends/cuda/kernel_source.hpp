#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <trine/program.h>

#include "backends/cuda/body.hpp"
#include "backends/cuda/device/launch.hpp"

namespace trine::cuda {

/// Writes a program as a class of CUDA C++: the Machine that the loops of device/schedules.cuh run.
class KernelSource {
 public:
  /// Whether `evaluate` loads its inputs, or is given one for each of `loaded_operands()`.
  enum class Inputs : std::uint8_t { loaded, given };

  /// With a `spacing` above 1, the program must be a map whose `row_multiple` is 1.
  KernelSource(const trine_program& program, int width, Inputs inputs = Inputs::loaded, int spacing = 1);

  std::string definition(std::string_view name) const;
  /// The body of a kernel that runs this program alone, if the class is named Machine.
  std::string whole_launch() const;

  /// A member call that reads the operand for `group`, and the type of its result.
  std::string load(std::uint32_t operand) const;
  std::string input_type(std::uint32_t operand) const;

 private:
  bool in_grid() const { return schedule_ == Schedule::grid; }
  int unroll() const;
  std::string_view access(std::uint32_t operand) const;
  std::string each_tally(std::string_view line, std::string_view heading = "") const;
  std::string values_of(std::uint32_t trine_accumulator::*field) const;
  std::string stored_element(const trine_sink& sink) const;
  std::string entry() const;
  std::string positions() const;
  std::string loads() const;
  std::string point_body() const;
  std::string group_body() const;
  std::string reduction() const;

  const trine_program& program_;
  const Schedule schedule_;
  const int width_;
  const int spacing_;
  const Inputs inputs_;
  const Body body_;
};

std::vector<std::uint32_t> loaded_operands(const trine_program& program);

}  // namespace trine::cuda
