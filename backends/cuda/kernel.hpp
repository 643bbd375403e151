#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include <trine/program.h>

#include "backends/cuda/assembler.hpp"
#include "backends/cuda/binary.hpp"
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

  using Packed = Arguments<interpreter_words>;

  const trine_program& program() const { return program_; }
  /// No other kernel of this process has had it.
  std::uint64_t number() const { return number_; }

  /// On any queue of the home's GPU.
  void launch(const Device& queue, const trine_arguments& arguments);
  /// The same, but it never compiles. TRINE_JIT must not be `always`.
  void interpret(const Device& queue, const trine_arguments& arguments);
  /// A compiled kernel takes as many of the words as it has.
  void pack(const Device& queue, const trine_arguments& arguments, int width, Packed& packed) const;

 private:
  void launch_grid(const Device& queue, CUfunction function, Packed& packed,
                   const std::int64_t* extents) const;

  const Device& home_;
  const trine_program& program_;
  const std::uint64_t number_;
  const Schedule compiled_schedule_;
  const int compiled_width_;
  Binary binary_{home_};

  DeviceBlock steps_;
  Bytecode code_{};
  std::optional<Event> uploaded_;
  std::atomic<bool> interpreted_elsewhere_{false};
};

}  // namespace trine::cuda
