#include "backends/openmp/compiled/function.hpp"

#include <span>
#include <utility>

#include "backends/common/host_ops.hpp"
#include "backends/common/tiers.hpp"
#include "backends/openmp/cpu_level.hpp"

namespace trine::openmp {

void CompiledFunction::request(const Emit& emit) {
  using plugin::JitMode;
  if (plugin::jit_mode() == JitMode::never || is_requested_.exchange(true)) return;
  if (plugin::jit_mode() == JitMode::always) {
    return plugin::compile_now([&] {
      if (const std::optional<Emitted> emitted = emit())
        load(compile_library(emitted->source, emitted->effort, Environment()), emitted->traits);
    });
  }
  plugin::compile_behind([this, &emit]() -> std::function<void()> {
    std::optional<Emitted> emitted = emit();
    if (!emitted) return nullptr;
    return [wanted = std::weak_ptr(delivery_), emitted = std::move(*emitted), environment = Environment()] {
      const std::shared_ptr<Delivery> delivery = wanted.lock();
      if (!delivery) return;
      delivery->library = compile_library(emitted.source, emitted.effort, environment);
      delivery->traits = emitted.traits;
      delivery->arrived = true;
    };
  });
}

void* CompiledFunction::take_delivery() {
  if (delivery_->arrived.exchange(false))
    plugin::logging_failure([this] { load(std::exchange(delivery_->library, {}), delivery_->traits); });
  return address_;
}

void CompiledFunction::load(const std::string& library, const CodeTraits& traits) {
  traits_ = traits;
  for (const trine_instruction& instruction : std::span(program_.instructions, program_.finish_begin)) {
    void*& callee =
        callees_.emplace_back(CpuLevel::chosen().vector_function(instruction.opcode, instruction.type));
    if (instruction.opcode == TRINE_OP_scatter)
      callee = reinterpret_cast<void*>(
          plugin::find_host_scatter(TRINE_TARGET_UPDATE(instruction.c), instruction.type, true));
    if (callee == nullptr)
      callee = reinterpret_cast<void*>(plugin::find_host_function(program_, instruction));
  }
  address_ = library_.emplace(library).find(name_);
}

}  // namespace trine::openmp
