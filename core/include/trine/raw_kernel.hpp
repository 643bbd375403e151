#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <trine/tracing.hpp>

namespace trine {

/// A `__global__` function in CUDA C. It runs only on the CUDA backend, and nothing checks its indices.
class TRINE_API RawKernel {
 public:
  /// `name` may have a namespace and template arguments. The options are NVRTC's.
  RawKernel(std::string source, std::string name, std::vector<std::string> options = {});

  /// The first launch on a device does this. Throws CompileError, with the compiler's log.
  void compile(Device device = default_device()) const;

  /// The grid and the block have one to three extents, from x to z. Each argument is checked against its
  /// parameter: an array must have the pointer's type, and be row-major unless that points to const.
  void operator()(const Shape& grid, const Shape& block, const std::vector<Operand>& arguments,
                  std::int64_t shared_mem = 0) const;

  /// The same, for bindings. `device` counts if no argument is an array.
  void launch(const Shape& grid, const Shape& block, std::vector<tracing::Argument> arguments,
              std::int64_t shared_mem, std::optional<Device> device) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace trine
