#include "backends/cuda/kernel.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include <fmt/core.h>

#include "backends/common/background_worker.hpp"
#include "backends/common/plugin_support.hpp"
#include "backends/cuda/compiler.hpp"
#include "backends/cuda/emitter.hpp"
#include "backends/cuda/schedule.hpp"
#include "support/program_info.hpp"
#include "support/text.hpp"

namespace trine::cuda {
namespace {

using plugin::host;

// In additions. A program is compiled after one launch over a million points, or sixteen of any size.
constexpr std::int64_t work_worth_compiling = std::int64_t{1} << 22;
constexpr std::int64_t work_of_a_launch = work_worth_compiling / 16;

}  // namespace

JitMode jit_mode() {
  static const JitMode mode = [] {
    const std::string text = support::setting("TRINE_JIT");
    if (text.empty() || text == "auto") return JitMode::automatic;
    if (text != "always" && text != "never") {
      throw std::runtime_error(fmt::format("TRINE_JIT: '{}' is not auto, always or never", text));
    }
    return text == "always" ? JitMode::always : JitMode::never;
  }();
  return mode;
}

class Kernel::Binary {
 public:
  explicit Binary(const Device& device) : device_(device) {}
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;
  ~Binary() {
    if (module_ == nullptr) return;
    plugin::guarded([&] {
      const CurrentContext current(device_.context());
      device_.synchronize();
      driver().cuModuleUnload(module_);
    });
  }

  /// Null until it is built.
  CUfunction function() const { return function_; }

  void build(const std::string& source) {
    const std::string cubin = Compiler::instance().cubin(source, device_.architecture());
    const CurrentContext current(device_.context());
    CUfunction function = nullptr;
    check(driver().cuModuleLoadData(&module_, cubin.data()), "loading a compiled kernel");
    check(driver().cuModuleGetFunction(&function, module_, compiled_kernel_name),
          "loading a compiled kernel");
    function_ = function;
  }

 private:
  const Device& device_;
  CUmodule module_ = nullptr;
  std::atomic<CUfunction> function_{nullptr};
};

Kernel::Kernel(const Device& device, const trine_program& program)
    : device_(device),
      program_(program),
      compiled_width_(compiled_width(program)),
      binary_(std::make_shared<Binary>(device)) {
  if (jit_mode() == JitMode::always) {
    binary_->build(emit_source(program));
    return;
  }
  const Assembly assembly = assemble(program);
  const std::size_t bytes = assembly.steps.size() * sizeof(Step);
  DeviceBlock steps = device.workspace(bytes);
  device.start_upload(steps.get(), assembly.steps.data(), bytes);
  code_ = assembly.code;
  code_.steps = static_cast<const Step*>(steps.release());
}

Kernel::~Kernel() {
  if (code_.steps != nullptr) Deallocate{&device_}(code_.steps);
}

void Kernel::launch(const trine_arguments& arguments) {
  CUfunction compiled = binary_->function();
  Arguments<interpreter_words> packed;  // A compiled kernel takes as many of the words as it has.
  packed.geometry =
      plan_geometry(program_, arguments.extents, compiled != nullptr ? compiled_width_ : standard_width);
  packed.geometry.fault = reinterpret_cast<u64*>(arguments.fault);
  device_.lend_scratch(packed.geometry);
  pack_words(program_, arguments, packed.words);
  if (compiled != nullptr) {
    void* parameter = &packed;
    return device_.launch(compiled, packed.geometry.tiles * packed.geometry.splits, 0, &parameter);
  }
  interpret(packed);
  if (jit_mode() == JitMode::automatic && has_earned_compiling(arguments)) compile_behind();
}

void Kernel::interpret(Arguments<interpreter_words>& arguments) {
  Bytecode code = code_;
  std::int64_t blocks = arguments.geometry.tiles * arguments.geometry.splits;
  std::size_t shared_bytes = static_cast<std::size_t>(code.slot_count) * slot_bytes;
  DeviceBlock spilled;
  if (shared_bytes > device_.slot_room()) {
    blocks = std::min<std::int64_t>(blocks, device_.multiprocessors());
    spilled = device_.workspace(static_cast<std::size_t>(blocks) * std::exchange(shared_bytes, 0));
    code.spilled_slots = spilled.get();
  }
  std::array<void*, 2> parameters{&code, &arguments};
  device_.launch(device_.interpreter(), blocks, shared_bytes, parameters.data());
}

bool Kernel::has_earned_compiling(const trine_arguments& arguments) {
  const std::lock_guard lock(mutex_);
  if (work_done_ >= work_worth_compiling) return false;
  const support::DomainSize size = support::domain_size(program_, arguments.extents);
  work_done_ += work_of_a_launch +
                std::min(size.kept * size.reduced, work_worth_compiling) * support::body_cost(program_);
  return work_done_ >= work_worth_compiling;
}

// The launch itself is already queued, so a failure here costs only speed.
void Kernel::compile_behind() {
  const auto logging_failure = [](const auto& action) {
    try {
      action();
    } catch (const std::exception& error) {
      host().log((std::string("a kernel stays interpreted: ") + error.what()).c_str());
    }
  };
  logging_failure([&] {
    plugin::BackgroundWorker::instance().submit(
        [logging_failure, wanted = std::weak_ptr(binary_), source = emit_source(program_)] {
          if (const std::shared_ptr<Binary> binary = wanted.lock())
            logging_failure([&] { binary->build(source); });
        });
  });
}

}  // namespace trine::cuda
