#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include <trine/program.h>

#include "backends/cuda/assembler.hpp"
#include "backends/cuda/device.hpp"

namespace trine::cuda {

enum class JitMode : std::uint8_t { automatic, always, never };
/// From TRINE_JIT. Throws for a value that is none of the three.
JitMode jit_mode();

/// A prepared Program: interpreted at first, and compiled once that is worth it. It needs the context to be
/// current.
class Kernel {
 public:
  Kernel(const Device& device, const trine_program& program);
  Kernel(const Kernel&) = delete;
  Kernel& operator=(const Kernel&) = delete;
  ~Kernel();

  void launch(const trine_arguments& arguments);

 private:
  class Binary;

  bool has_earned_compiling(const trine_arguments& arguments);
  void compile_behind();
  void interpret(Arguments<interpreter_words>& arguments);

  const Device& device_;
  const trine_program& program_;
  const int compiled_width_;
  const std::shared_ptr<Binary> binary_;  ///< Shared with the job that compiles it.

  std::mutex mutex_;
  Bytecode code_{};
  std::int64_t work_done_ = 0;
};

}  // namespace trine::cuda
