#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include <trine/device.hpp>

#include <trine/plugin.h>
#include "ir/program.hpp"

namespace trine::detail {

/// An open device: its backend's table behind functions that throw and count. It is never closed.
/// Call these with the RuntimeLock held, or in an Unlocked scope.
class DeviceState {
 public:
  DeviceState(std::string name, std::int32_t number, const trine_backend& backend, trine_queue* queue);

  const std::string& name() const { return name_; }
  std::int32_t number() const { return number_; }
  unsigned memory() const { return backend_.memory; }
  std::optional<std::uintptr_t> native_stream() const;
  std::int64_t total_bytes() const { return total_bytes_; }
  DeviceInfo info();

  /// Trims the pool and tries again before it throws MemoryError.
  void* allocate(std::int64_t bytes, std::string_view operation);
  void deallocate(void* address, std::int64_t bytes) noexcept;
  void upload(void* address, const void* host, std::int64_t bytes);
  void download(void* host, const void* address, std::int64_t bytes);
  void launch(const ir::Program& program, const trine_arguments& arguments, std::string_view operation);
  /// False if the backend lacks the routine.
  bool run_routine(const trine_routine_call& call, std::string_view operation);

  void synchronize() { call_optional(backend_.synchronize, "synchronize"); }
  void trim() { call_optional(backend_.trim, "trim_memory"); }
  void finish_compiling() { call_optional(backend_.finish_compiling, "finish_compiling"); }

 private:
  class Prepared;
  using RecentFirst = std::list<std::shared_ptr<Prepared>>;

  std::shared_ptr<Prepared> prepared(const ir::Program& program, std::string_view operation);
  void check(trine_status status, std::string_view operation) const;
  void call_optional(trine_status (*function)(trine_queue*), std::string_view operation);

  const std::string name_;
  const std::int32_t number_;
  const trine_backend backend_;
  trine_queue* const queue_;
  std::int64_t total_bytes_ = 0;

  std::mutex cache_mutex_;
  RecentFirst recent_;
  std::unordered_map<std::string_view, RecentFirst::iterator> by_key_;
};

/// Throws MemoryError for an array that could not fit even on an empty device.
void require_room(const DeviceState& device, std::int64_t bytes, std::string_view operation);

}  // namespace trine::detail
