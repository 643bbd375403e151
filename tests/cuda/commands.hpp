// Drives the CUDA plug-in through its table, with programs that are built by hand.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <trine/plugin.h>

#include "ir/builder.hpp"
#include "ir/verify.hpp"
#include "support/shared_library.hpp"
#include "tests/helpers.hpp"

namespace trine::test {

/// The table that core has filled in, and a queue of the tests' own.
struct CudaPlugin {
  static const CudaPlugin& instance() {
    static const CudaPlugin plugin;
    return plugin;
  }

  CudaPlugin() {
    REQUIRE_EQ(Device("cuda:0").name(), "cuda:0");
    const support::SharedLibrary library("the plug-in", {TRINE_TEST_BUILD "/libtrine-backend-cuda.so"});
    table = library.find<decltype(trine_backend_entry)>("trine_backend_entry")(nullptr);
    check(table->open(0, &queue));
  }

  void check(trine_status status) const {
    if (status != TRINE_OK) FAIL(std::string(table->last_error()));
  }

  const trine_backend* table = nullptr;
  trine_queue* queue = nullptr;
};

/// A prepared program. Unless `build` says otherwise, it takes any strides and addresses.
class Statement {
 public:
  using Build = std::function<void(ir::Builder&, ir::Program&)>;

  Statement(int kept_rank, int reduced_rank, const std::vector<trine_type>& types, const Build& build) {
    for (const trine_type type : types)
      program_.operands.push_back({static_cast<uint8_t>(type), 1, 0, 0, 0, 0});
    program_.header.kept_rank = kept_rank;
    program_.header.reduced_rank = reduced_rank;
    program_.header.reduces_innermost = reduced_rank > 0 ? 1 : 0;
    program_.header.row_multiple = 1;
    program_.header.scalar_count = 1;
    ir::Builder builder(program_);
    build(builder, program_);
    builder.finish();
    view_ = program_.view();
    ir::verify(view_);
    cuda_.check(cuda_.table->prepare(cuda_.queue, &view_, &prepared_));
  }
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() { cuda_.table->release(cuda_.queue, prepared_); }

  const trine_program& program() const { return view_; }
  trine_prepared* prepared() const { return prepared_; }

 private:
  const CudaPlugin& cuda_ = CudaPlugin::instance();
  ir::Program program_;
  trine_program view_{};
  trine_prepared* prepared_ = nullptr;
};

/// A command that owns its arguments.
struct Command {
  const Statement* statement;
  std::vector<int64_t> extents;
  std::vector<void*> data;
  std::vector<int64_t> strides;
  uint64_t scalar = 0;
  bool is_piece = false;

  trine_command view() const {
    return {statement->prepared(),
            {extents.data(), data.data(), strides.data(), &scalar, nullptr},
            static_cast<uint8_t>(is_piece),
            0};
  }
};

/// Returns how many of the commands shared the previous one's launch.
inline int launch_batch(trine_queue* queue, std::span<const Command> commands) {
  const CudaPlugin& cuda = CudaPlugin::instance();
  std::vector<trine_command> views;
  for (const Command& command : commands) views.push_back(command.view());
  uint32_t started = 0;
  cuda.check(cuda.table->launch_batch(queue, views.data(), views.size(), &started));
  REQUIRE_EQ(started, views.size());
  int shared = 0;
  for (const trine_command& view : views) shared += view.shared_launch;
  return shared;
}

inline void launch_singly(std::span<const Command> commands) {
  const CudaPlugin& cuda = CudaPlugin::instance();
  for (const Command& command : commands) {
    const trine_command view = command.view();
    cuda.check(cuda.table->launch(cuda.queue, view.prepared, &view.arguments));
  }
}

/// A block of the GPU's memory, seen as elements of one type.
template <class T>
class GpuVector {
 public:
  explicit GpuVector(const std::vector<T>& values) : size_(values.size()) {
    cuda_.check(cuda_.table->allocate(cuda_.queue, size_ * sizeof(T), &address_));
    write(values);
  }
  GpuVector(const GpuVector&) = delete;
  GpuVector& operator=(const GpuVector&) = delete;
  ~GpuVector() { cuda_.table->deallocate(cuda_.queue, address_, size_ * sizeof(T)); }

  T* data() const { return static_cast<T*>(address_); }
  void write(const std::vector<T>& values) const {
    cuda_.check(cuda_.table->upload(cuda_.queue, address_, values.data(), size_ * sizeof(T)));
  }
  std::vector<T> read() const {
    std::vector<T> values(size_);
    cuda_.check(cuda_.table->download(cuda_.queue, values.data(), address_, size_ * sizeof(T)));
    return values;
  }

 private:
  const CudaPlugin& cuda_ = CudaPlugin::instance();
  std::size_t size_;
  void* address_ = nullptr;
};

}  // namespace trine::test
