#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <trine/program.h>

#include "backends/openmp/compiled/compiler.hpp"
#include "backends/openmp/compiled/emitter.hpp"

namespace trine::openmp {

// In additions: about 30 ms of one core, or 1,024 launches of any size. The compiler takes a few times that.
constexpr std::int64_t work_worth_compiling = std::int64_t{1} << 27;

/// One function that is generated from a program, on its way from source to loaded code.
class CompiledFunction {
 public:
  /// It gives nothing if the function is not worth having.
  using Emit = std::function<std::optional<Emitted>()>;

  CompiledFunction(const trine_program& program, const char* name) : program_(program), name_(name) {}

  /// Compiles in the background; with TRINE_JIT=always at once, and with `never` not at all. Only the first
  /// request counts.
  void request(const Emit& emit);

  /// Null until the code has arrived.
  void* address() {
    if (void* known = address_.load(std::memory_order_acquire)) return known;
    return delivery_->arrived ? take_delivery() : nullptr;
  }
  /// These two are valid once there is an address.
  const CodeTraits& traits() const { return traits_; }
  /// For each instruction, what its code calls.
  void* const* callees() const { return callees_.data(); }

 private:
  /// Where the background thread leaves the library. Loading it is left to a launch, for which `fork` waits.
  struct Delivery {
    std::string library;
    CodeTraits traits;
    std::atomic<bool> arrived{false};
  };

  void* take_delivery();
  void load(const std::string& library, const CodeTraits& traits);

  std::atomic<void*> address_{nullptr};
  CodeTraits traits_;
  std::vector<void*> callees_;
  const std::shared_ptr<Delivery> delivery_ = std::make_shared<Delivery>();
  const trine_program& program_;
  const char* const name_;
  std::atomic<bool> is_requested_{false};
  std::optional<LoadedLibrary> library_;
};

}  // namespace trine::openmp
