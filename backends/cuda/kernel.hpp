#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include <trine/program.h>

#include "backends/cuda/assembler.hpp"
#include "backends/cuda/binary.hpp"
#include "backends/cuda/device.hpp"
#include "backends/cuda/events.hpp"
#include "backends/cuda/launcher.hpp"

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

  /// On any queue of the home's GPU: at once, or as part of a batch of that queue.
  void launch(const Device& queue, const trine_arguments& arguments, Launcher::Batch* batch = nullptr);
  bool is_compiled() const { return binary_.function() != nullptr; }
  /// Hands over the compiled kernel's launches, whose number depends only on the extents.
  void describe_compiled(const Device& queue, const trine_arguments& arguments, const TakeLaunch& take) const;
  /// Launches the interpreter. TRINE_JIT must not be `always`.
  void interpret(const Device& queue, const trine_arguments& arguments, Launcher::Batch* batch = nullptr);
  /// Counts a launch toward compiling. That may write the source, so the device should have its work first.
  void note_launch(const trine_arguments& arguments);
  /// Starts the compiler however little work there has been, if TRINE_JIT leaves that to us.
  void compile_behind();
  /// A compiled kernel takes as many of the words as it has.
  void pack(const Device& queue, const trine_arguments& arguments, int width, Packed& packed) const;

 private:
  /// Fills in the launch's grid and block. `geometry` is part of its parameter.
  void describe_grid(KernelLaunch& launch, Geometry& geometry, const std::int64_t* extents,
                     const TakeLaunch& take) const;
  /// The part of a kernel's parameter that this program reads. It must end in a Packed.
  template <class Parameter>
  std::span<const std::byte> used_part(const Parameter& parameter) const;

  const Device& home_;
  const trine_program& program_;
  const std::uint64_t number_;
  const Schedule compiled_schedule_;
  const int compiled_width_;
  const unsigned group_threads_;    ///< 0 unless each point of the compiled kernel is a block.
  const std::size_t unused_bytes_;  ///< At the end of a Packed.
  Binary binary_{home_};

  DeviceBlock steps_;
  Bytecode code_{};
  std::optional<Event> uploaded_;
  std::atomic<bool> interpreted_elsewhere_{false};
};

}  // namespace trine::cuda
