#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include <trine/program.h>

#include "backends/common/tiers.hpp"
#include "backends/cuda/assembler.hpp"
#include "backends/cuda/device.hpp"
#include "backends/cuda/events.hpp"

namespace trine::cuda {

/// A prepared Program: interpreted at first, and compiled once that is worth it. It needs the context to be
/// current.
class Kernel {
 public:
  Kernel(const Device& home, const trine_program& program);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  /// On any queue of the home's GPU.
  void launch(const Device& queue, const trine_arguments& arguments);

 private:
  class Binary;
  using Packed = Arguments<interpreter_words>;

  void compile_behind() const;
  void interpret(const Device& queue, Packed& arguments);
  void launch_grid(const Device& queue, CUfunction function, Packed& packed,
                   const std::int64_t* extents) const;

  const Device& home_;
  const trine_program& program_;
  const Schedule compiled_schedule_;
  const int compiled_width_;
  const std::shared_ptr<Binary> binary_;  ///< Shared with the job that compiles it.
  plugin::WorkMeter meter_;

  Bytecode code_{};
  std::optional<Event> uploaded_;
  std::atomic<bool> interpreted_elsewhere_{false};
};

}  // namespace trine::cuda
