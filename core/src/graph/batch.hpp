// Commands on their way from the planner to one device. It needs the RuntimeLock.
//
// A command is a kernel with its arguments. Most are committed as they are planned: their statements leave
// the queue at once, and the batch keeps their storages reserved until the device has taken them. If it
// refuses, the batch stalls, and is offered again when someone needs one of those storages.
//
// A pass that may fail or be stopped, or that is watched, is instead the batch's tail. Its statements leave
// the queue only once it has been launched.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/ordering.hpp"
#include "graph/plan_cache.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {

class Batch {
 public:
  struct Tail {
    std::vector<Statement*> members;  ///< Empty if there is no tail.
    bool has_stages = false;
    bool has_loop = false;
    std::vector<FaultSite> sites;
    Faults inherited;
    std::string description;
    std::int64_t bytes_moved = 0;
  };

  /// A command's kernel and lists. They are valid until the next is added.
  struct Added {
    const std::shared_ptr<Variant>& variant;
    std::span<const std::int64_t> extents;
    std::span<const std::int64_t> strides;
    std::span<void* const> data;
  };

  /// An empty one.
  static std::unique_ptr<Batch> take();
  /// Launches the commands, and then releases their storages.
  static void submit(RuntimeLock& lock, std::unique_ptr<Batch> batch);
  /// Submits a stalled batch, or else waits until another thread has made progress with its own.
  static void wait_for_one(RuntimeLock& lock);
  /// Whether some write that has left the queue may not have reached its device, unknown to its caller.
  static bool holds_others_writes();
  /// Drops the stalled batches whose results nobody can see.
  static void drop_unwanted();
  static void free_spare();

  /// Whether work for this device may follow.
  bool has_room_for(DeviceState& device);
  bool has_memory_for(std::span<Statement* const> members) const;
  bool has_commands() const { return committed_ > 0; }
  int reads_of(const Storage& storage) const;

  void touch(Storage& storage, bool writes);
  /// Touches a destination, and gives it memory if it has none.
  void write_to(Storage& storage, const char* operation);
  Added add(Plan& plan, const ir::Domain& domain, std::span<const ir::Walk> walks,
            std::span<const std::uint64_t> scalars, bool is_piece);
  /// Finds the kernels of the commands since the last commit.
  void prepare(const char* operation);
  /// Takes the statements of those commands out of the queue.
  void commit(std::span<Statement* const> members) noexcept;

  Tail tail;

 private:
  /// Where a command's lists begin.
  struct Entry {
    std::shared_ptr<Prepared> kernel;
    std::size_t extents;
    std::size_t strides;
    std::size_t data;
    std::size_t scalars;
  };

  static void stall(std::unique_ptr<Batch> batch) noexcept;
  Storage* find_dead_block(std::int64_t bytes) const;
  void bind();
  void launch_committed(RuntimeLock& lock);
  void launch_tail(RuntimeLock& lock);
  void launch_tail_commands(trine_fault* fault, std::size_t& started);
  void drop_uncommitted() noexcept;
  void clear() noexcept;

  DeviceState* device_ = nullptr;
  std::vector<trine_command> commands_;
  std::vector<Entry> entries_;
  std::vector<std::shared_ptr<Variant>> uncommitted_;
  std::vector<std::int64_t> sizes_;
  std::vector<void*> addresses_;
  std::vector<std::uint64_t> scalars_;
  std::vector<std::uint8_t> classes_;  ///< Of the latest command's operands.
  std::vector<Touch> touches_;
  std::size_t committed_ = 0;
  std::size_t committed_touches_ = 0;
  std::size_t started_ = 0;
  std::int64_t points_ = 0;
  std::int64_t work_ = 0;
  std::int64_t bytes_allocated_ = 0;
  bool has_others_writes_ = false;
  std::unique_ptr<Batch> next_stalled_;
};

}  // namespace trine::detail
