#include "runtime/device_state.hpp"

#include <cstring>
#include <utility>

#include "base/fail.hpp"
#include "ir/print.hpp"
#include "ir/verify.hpp"
#include "runtime/counters.hpp"
#include "runtime/log.hpp"

namespace trine::detail {
namespace {

constexpr std::size_t most_prepared = 2048;

[[noreturn]] void fail_for_room(const DeviceState& device, std::int64_t bytes, std::string_view operation) {
  constexpr double gibibyte = 1 << 30;
  fail<MemoryError>("{}: {} bytes ({:.1f} GiB) do not fit in the memory of {}, which has {:.1f} GiB in all",
                    operation, bytes, static_cast<double>(bytes) / gibibyte, device.name(),
                    static_cast<double>(device.total_bytes()) / gibibyte);
}

}  // namespace

class DeviceState::Prepared {
 public:
  Prepared(DeviceState& device, ir::Program program, std::string key, std::string_view operation)
      : device_(device), program_(std::move(program)), view_(program_.view()), key_(std::move(key)) {
    ir::verify(view_);
    if (logging())
      log(fmt::format("{}: new program for {}\n{}", device.name_, operation, ir::to_string(view_)));
    device.check(device.backend_.prepare(device.queue_, &view_, &handle_), operation);
  }
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  ~Prepared() { device_.backend_.release(device_.queue_, handle_); }

  trine_prepared* handle() const { return handle_; }
  const std::string& key() const { return key_; }

 private:
  DeviceState& device_;
  const ir::Program program_;
  const trine_program view_;
  const std::string key_;
  trine_prepared* handle_ = nullptr;
};

DeviceState::DeviceState(std::string name, std::int32_t number, const trine_backend& backend,
                         trine_queue* queue)
    : name_(std::move(name)), number_(number), backend_(backend), queue_(queue) {
  total_bytes_ = info().total_bytes;
}

DeviceInfo DeviceState::info() {
  trine_device_info given{};
  check(backend_.describe(queue_, &given), "info");
  return {std::string(given.description, strnlen(given.description, sizeof given.description)),
          static_cast<std::int64_t>(given.total_bytes), static_cast<std::int64_t>(given.reserved_bytes),
          given.threads};
}

void* DeviceState::allocate(std::int64_t bytes, std::string_view operation) {
  void* address = nullptr;
  trine_status status = backend_.allocate(queue_, static_cast<std::size_t>(bytes), &address);
  if (status == TRINE_OUT_OF_MEMORY) {
    trim();
    status = backend_.allocate(queue_, static_cast<std::size_t>(bytes), &address);
  }
  if (status == TRINE_OUT_OF_MEMORY) fail_for_room(*this, bytes, operation);
  check(status, operation);
  return address;
}

void DeviceState::deallocate(void* address, std::int64_t bytes) noexcept {
  backend_.deallocate(queue_, address, static_cast<std::size_t>(bytes));
}

void DeviceState::upload(void* address, const void* host, std::int64_t bytes) {
  check(backend_.upload(queue_, address, host, static_cast<std::size_t>(bytes)), "upload");
}

void DeviceState::download(void* host, const void* address, std::int64_t bytes) {
  check(backend_.download(queue_, host, address, static_cast<std::size_t>(bytes)), "download");
}

void DeviceState::launch(const ir::Program& program, const trine_arguments& arguments,
                         std::string_view operation) {
  check(backend_.launch(queue_, prepared(program, operation)->handle(), &arguments), operation);
  ++counters.launches;
}

bool DeviceState::run_routine(const trine_routine_call& call, std::string_view operation) {
  if (backend_.run_routine == nullptr) return false;
  const trine_status status = backend_.run_routine(queue_, &call);
  if (status == TRINE_UNSUPPORTED) return false;
  check(status, operation);
  ++counters.launches;
  return true;
}

std::optional<std::uintptr_t> DeviceState::native_stream() const {
  if (backend_.native_stream == nullptr) return std::nullopt;
  return reinterpret_cast<std::uintptr_t>(backend_.native_stream(queue_));
}

std::shared_ptr<DeviceState::Prepared> DeviceState::prepared(const ir::Program& program,
                                                             std::string_view operation) {
  std::string key = program.key();
  const std::lock_guard lock(cache_mutex_);
  if (const auto found = by_key_.find(key); found != by_key_.end()) {
    recent_.splice(recent_.begin(), recent_, found->second);
    return recent_.front();
  }
  recent_.push_front(std::make_shared<Prepared>(*this, program, std::move(key), operation));
  by_key_.emplace(recent_.front()->key(), recent_.begin());
  if (recent_.size() > most_prepared) {
    by_key_.erase(recent_.back()->key());
    recent_.pop_back();
  }
  return recent_.front();
}

void DeviceState::check(trine_status status, std::string_view operation) const {
  if (status == TRINE_OUT_OF_MEMORY) fail<MemoryError>("{}: {} is out of memory", operation, name_);
  if (status != TRINE_OK) fail<BackendError>("{}: {}: {}", operation, name_, backend_.last_error());
}

void DeviceState::call_optional(trine_status (*function)(trine_queue*), std::string_view operation) {
  if (function != nullptr) check(function(queue_), operation);
}

void require_room(const DeviceState& device, std::int64_t bytes, std::string_view operation) {
  if (device.total_bytes() > 0 && bytes > device.total_bytes()) fail_for_room(device, bytes, operation);
}

}  // namespace trine::detail
