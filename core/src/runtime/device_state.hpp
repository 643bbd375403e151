#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <trine/device.hpp>

#include <trine/plugin.h>
#include "ir/program.hpp"
#include "runtime/small_blocks.hpp"

namespace trine::detail {

/// Whether TRINE_VALIDATE is set. Each block then has a guard zone at both ends, and starts full of a
/// pattern, so that what a pool left in it cannot pass for a result.
bool validating();
constexpr std::int64_t guard_bytes = 256;

/// A place in one of a device's queues. Destroy it where a backend may be called.
class Milestone {
 public:
  Milestone(const trine_backend& backend, trine_queue* queue, trine_event* event)
      : backend_(backend), queue_(queue), event_(event) {}
  Milestone(const Milestone&) = delete;
  Milestone& operator=(const Milestone&) = delete;
  ~Milestone();

  trine_queue* queue() const { return queue_; }
  trine_event* event() const { return event_; }

 private:
  const trine_backend& backend_;
  trine_queue* queue_;
  trine_event* event_;
};

/// While it lives, this thread's work on the device goes to this queue.
class QueueScope {
 public:
  QueueScope(const DeviceState& device, trine_queue* queue);
  QueueScope(const QueueScope&) = delete;
  QueueScope& operator=(const QueueScope&) = delete;
  ~QueueScope();

 private:
  friend class DeviceState;
  const DeviceState& device_;
  trine_queue* queue_;
  const QueueScope* outer_;
};

class Prepared;

/// A launch, as `trine_stage` describes it.
struct Stage {
  const ir::Program& program;
  trine_arguments arguments;
};

/// An open device: its backend's table behind functions that throw and count. It is never closed.
/// Call these with the RuntimeLock held, or in an Unlocked scope.
class DeviceState {
 public:
  DeviceState(std::string name, std::int32_t number, const trine_backend& backend, trine_queue* queue);

  const std::string& name() const { return name_; }
  std::int32_t number() const { return number_; }
  unsigned memory() const { return backend_.memory; }
  /// Whether core may read the memory itself as soon as a call has returned.
  bool is_synchronous_host() const {
    return memory() == TRINE_MEMORY_HOST && backend_.synchronize == nullptr;
  }
  std::int64_t total_bytes() const { return total_bytes_; }
  DeviceInfo info();
  std::vector<Dependency> dependencies();

  /// Trims the pool and tries again before it throws MemoryError.
  void* allocate(std::int64_t bytes, std::string_view operation);
  void deallocate(void* address, std::int64_t bytes) const noexcept;
  /// A block that frees itself.
  std::shared_ptr<void> temporary(std::int64_t bytes, std::string_view operation);
  void upload(void* address, const void* host, std::int64_t bytes);
  void download(void* host, const void* address, std::int64_t bytes);
  void launch(const ir::Program& program, const trine_arguments& arguments, std::string_view operation);
  /// The program's kernel. Let go of it where a backend may be called.
  std::shared_ptr<Prepared> prepare(const ir::Program& program, std::string_view operation);
  /// For a synchronous host, whose one queue it uses. It needs the RuntimeLock.
  void launch(Prepared& kernel, const trine_arguments& arguments, const char* operation);
  /// For a command of `launch`. It counts as a use of the kernel.
  static trine_prepared* handle_of(Prepared& kernel);
  /// Launches the commands from `started` on, in turn, and adds to it those that it has, even if it throws.
  void launch(std::span<trine_command> commands, std::size_t& started, std::string_view operation);
  void launch(trine_prepared* kernel, const trine_arguments& arguments, std::string_view operation);
  /// Null if the backend makes none of these commands. Adds what it keeps to `bytes`.
  trine_script* prepare_script(std::span<const trine_script_command> commands, std::uint32_t parameter_count,
                               std::int64_t& bytes, std::string_view operation);
  void release_script(trine_script* script) noexcept { backend_.release_script(first_queue_, script); }
  /// `stats` counts it as this many launches.
  void run_script(trine_script* script, const std::uint64_t* parameters, std::int64_t launches,
                  std::string_view operation);
  bool can_launch_rows() const { return backend_.launch_rows != nullptr; }
  /// Uncounted. Returns false, having done nothing, if the backend cannot join stages of these sizes.
  bool offer_rows(std::span<const Stage> stages, std::string_view operation);
  /// As one launch if the backend can do that with these sizes, and otherwise in turn.
  void launch_rows(std::span<const Stage> stages, std::string_view operation);
  /// False if the backend lacks the routine.
  bool run_routine(const trine_routine_call& call, std::string_view operation);
  /// For validation's own work, which `stats` leaves out.
  void launch_uncounted(const ir::Program& program, const trine_arguments& arguments,
                        std::string_view operation);
  bool run_routine_uncounted(const trine_routine_call& call, std::string_view operation);

  /// Null if the backend has no such memory. Let go of it where a backend may be called.
  void* allocate_pinned(std::int64_t bytes, std::string_view operation);
  void deallocate_pinned(void* host) noexcept { backend_.deallocate_pinned(first_queue_, host); }
  bool can_map_host() const { return backend_.map_host != nullptr; }
  /// Lets the device use this memory of the host's in place.
  void map_host(void* host, std::int64_t bytes, bool writable, std::string_view operation);
  void unmap_host(void* host) noexcept { backend_.unmap_host(first_queue_, host); }

  void begin_range(const std::string& name) const;
  void end_range() const;

  /// What the backend would compile, or else the program's own text.
  std::string source_of(const ir::Program& program) const;
  /// Throws ValueError if no device of this backend can use the address.
  std::int32_t find_device(const void* address) const;

  trine_raw_kernel* compile_raw(const trine_raw_source& source);
  void release_raw(trine_raw_kernel* kernel) noexcept { backend_.release_raw(first_queue_, kernel); }
  void launch_raw(trine_raw_kernel* kernel, const trine_raw_launch& launch, std::string_view operation);

  /// Waits for this thread's queue.
  void synchronize();
  void synchronize_all() { call_on_all_queues(backend_.synchronize, "synchronize"); }
  void trim() { call_on_all_queues(backend_.trim, "trim_memory"); }
  void finish_compiling() { call_on_all_queues(backend_.finish_compiling, "finish_compiling"); }
  void unload_kernels();

  /// The one to which this thread's work goes, as do the waits and records below.
  trine_queue* queue() const;
  trine_queue* first_queue() const { return first_queue_; }
  std::vector<trine_queue*> all_queues();
  std::optional<std::uintptr_t> native_stream() const;
  void wait_for_native(void* stream);

  /// The functions after this one need it to be true.
  bool has_events() const { return backend_.open_another != nullptr; }
  /// Whether a queue has been taken, so that the uses of a storage must be ordered.
  bool has_streams() const { return queues_taken_ > 0; }
  trine_queue* take_queue();
  void give_back(trine_queue* queue) noexcept;
  std::shared_ptr<const Milestone> record();
  void wait_for(const Milestone& milestone);
  bool reached(const Milestone& milestone, bool blocking);
  double seconds_between(const Milestone& first, const Milestone& second);

  SmallBlocks small_blocks;  ///< It needs the RuntimeLock.

 private:
  friend class Prepared;
  using RecentFirst = std::list<std::shared_ptr<Prepared>>;

  void check(trine_status status, std::string_view operation) const;
  void call_on_all_queues(trine_status (*function)(trine_queue*), std::string_view operation);
  void follow(trine_queue* follower, trine_queue* leader);

  const std::string name_;
  const std::int32_t number_;
  const trine_backend backend_;
  trine_queue* const first_queue_;
  std::int64_t total_bytes_ = 0;
  const std::int64_t guard_ = validating() ? guard_bytes : 0;

  std::mutex queues_mutex_;
  std::vector<trine_queue*> queues_{first_queue_};
  std::vector<trine_queue*> idle_queues_;
  std::atomic<int> queues_taken_{0};

  std::mutex cache_mutex_;
  RecentFirst recent_;
  std::unordered_map<std::string_view, RecentFirst::iterator> by_key_;
};

/// Throws MemoryError for an array that could not fit even on an empty device.
void require_room(const DeviceState& device, std::int64_t bytes, std::string_view operation);

}  // namespace trine::detail
