#include "runtime/device_state.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <iterator>
#include <utility>

#include "base/fail.hpp"
#include "ir/print.hpp"
#include "ir/verify.hpp"
#include "runtime/counters.hpp"
#include "runtime/interrupts.hpp"
#include "runtime/log.hpp"
#include "support/text.hpp"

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

bool validating() {
  static const bool is_set = support::parse_switch(support::setting("TRINE_VALIDATE")).value_or(true);
  return is_set;
}

class Prepared {
 public:
  Prepared(DeviceState& device, ir::Program program, std::string key, std::string_view operation)
      : device_(device), program_(std::move(program)), view_(program_.view()), key_(std::move(key)) {
    ir::verify(view_);
    if (logging())
      log(fmt::format("{}: new program for {}\n{}", device.name_, operation, ir::to_string(view_)));
    device.check(device.backend_.prepare(device.first_queue_, &view_, &handle_), operation);
    ++counters.kernels_loaded;
  }
  Prepared(const Prepared&) = delete;
  Prepared& operator=(const Prepared&) = delete;
  ~Prepared() {
    device_.backend_.release(device_.first_queue_, handle_);
    --counters.kernels_loaded;
  }

  trine_prepared* handle() const { return handle_; }
  const std::string& key() const { return key_; }

  /// Set by a launch that had the kernel at hand, and so did not move it up the list.
  std::atomic<bool> used{false};

 private:
  DeviceState& device_;
  const ir::Program program_;
  const trine_program view_;
  const std::string key_;
  trine_prepared* handle_ = nullptr;
};

DeviceState::DeviceState(std::string name, std::int32_t number, const trine_backend& backend,
                         trine_queue* queue)
    : name_(std::move(name)), number_(number), backend_(backend), first_queue_(queue) {
  total_bytes_ = info().total_bytes;
}

DeviceInfo DeviceState::info() {
  trine_device_info given{};
  check(backend_.describe(first_queue_, &given), "info");
  return {std::string(given.description, strnlen(given.description, sizeof given.description)),
          static_cast<std::int64_t>(given.total_bytes), static_cast<std::int64_t>(given.reserved_bytes),
          given.threads};
}

std::vector<Dependency> DeviceState::dependencies() {
  // No exception may cross the plug-in.
  struct Received {
    std::vector<Dependency> list;
    bool is_whole = true;
  } received;
  const auto receive = [](void* context, const char* role, const char* description) {
    auto& [list, is_whole] = *static_cast<Received*>(context);
    try {
      list.push_back({role, description});
    } catch (const std::bad_alloc&) {
      is_whole = false;
    }
  };
  if (backend_.list_dependencies != nullptr)
    check(backend_.list_dependencies(first_queue_, receive, &received), "dependencies");
  if (!received.is_whole) throw std::bad_alloc();
  return std::move(received.list);
}

void* DeviceState::allocate(std::int64_t bytes, std::string_view operation) {
  const std::size_t whole = static_cast<std::size_t>(bytes) + 2 * guard_;
  void* address = nullptr;
  trine_status status = backend_.allocate(queue(), whole, &address);
  if (status == TRINE_OUT_OF_MEMORY) {
    trim();
    status = backend_.allocate(queue(), whole, &address);
  }
  if (status == TRINE_OUT_OF_MEMORY) fail_for_room(*this, bytes, operation);
  check(status, operation);
  static constexpr auto pattern = [] {
    std::array<char, 1 << 16> filler{};
    filler.fill('\x5A');
    return filler;
  }();
  for (std::size_t done = 0; guard_ > 0 && done < whole && status == TRINE_OK; done += pattern.size())
    status = backend_.upload(queue(), static_cast<char*>(address) + done, pattern.data(),
                             std::min(pattern.size(), whole - done));
  if (status != TRINE_OK) backend_.deallocate(queue(), address, whole);
  check(status, operation);
  return static_cast<char*>(address) + guard_;
}

std::shared_ptr<void> DeviceState::temporary(std::int64_t bytes, std::string_view operation) {
  return {allocate(bytes, operation), [this, bytes](void* block) { deallocate(block, bytes); }};
}

void DeviceState::deallocate(void* address, std::int64_t bytes) const noexcept {
  backend_.deallocate(queue(), static_cast<char*>(address) - guard_,
                      static_cast<std::size_t>(bytes + 2 * guard_));
}

void DeviceState::upload(void* address, const void* host, std::int64_t bytes) {
  check(backend_.upload(queue(), address, host, static_cast<std::size_t>(bytes)), "upload");
}

void DeviceState::download(void* host, const void* address, std::int64_t bytes) {
  check(backend_.download(queue(), host, address, static_cast<std::size_t>(bytes)), "download");
}

void DeviceState::launch(const ir::Program& program, const trine_arguments& arguments,
                         std::string_view operation) {
  launch_uncounted(program, arguments, operation);
  ++counters.launches;
}

void DeviceState::launch_uncounted(const ir::Program& program, const trine_arguments& arguments,
                                   std::string_view operation) {
  check(backend_.launch(queue(), prepare(program, operation)->handle(), &arguments), operation);
}

void DeviceState::launch(Prepared& kernel, const trine_arguments& arguments, const char* operation) {
  const trine_status status = backend_.launch(first_queue_, handle_of(kernel), &arguments);
  if (status != TRINE_OK) check(status, operation);
  add_under_lock(counters.tiny_launches, 1);
}

trine_prepared* DeviceState::handle_of(Prepared& kernel) {
  kernel.used.store(true, std::memory_order_relaxed);
  return kernel.handle();
}

void DeviceState::launch(std::span<trine_command> commands, std::size_t& started,
                         std::string_view operation) {
  const std::span rest = commands.subspan(started);
  const auto count = static_cast<std::uint32_t>(rest.size());
  trine_queue* const chosen = queue();
  trine_status status = TRINE_OK;
  std::uint32_t done = 0;
  if (count > 0 && backend_.launch_batch != nullptr) {
    status = backend_.launch_batch(chosen, rest.data(), count, &done);
    if (status == TRINE_OK) done = count;
  }
  while (done < count && status == TRINE_OK) {
    status = backend_.launch(chosen, rest[done].prepared, &rest[done].arguments);
    done += status == TRINE_OK ? 1 : 0;
  }
  started += done;
  counters.launches += std::ranges::count_if(rest.first(done), [](const trine_command& command) {
    return command.is_piece == 0 && command.shared_launch == 0;
  });
  if (status != TRINE_OK) check(status, operation);
}

void DeviceState::launch(trine_prepared* kernel, const trine_arguments& arguments,
                         std::string_view operation) {
  check(backend_.launch(queue(), kernel, &arguments), operation);
  ++counters.launches;
}

trine_script* DeviceState::prepare_script(std::span<const trine_script_command> commands,
                                          std::uint32_t parameter_count, std::int64_t& bytes,
                                          std::string_view operation) {
  if (backend_.prepare_script == nullptr) return nullptr;
  trine_script* script = nullptr;
  std::uint64_t kept = 0;
  const trine_status status =
      backend_.prepare_script(first_queue_, commands.data(), static_cast<std::uint32_t>(commands.size()),
                              parameter_count, &script, &kept);
  if (status == TRINE_UNSUPPORTED) return nullptr;
  check(status, operation);
  bytes += static_cast<std::int64_t>(kept);
  return script;
}

void DeviceState::run_script(trine_script* script, const std::uint64_t* parameters, std::int64_t launches,
                             std::string_view operation) {
  const trine_status status = backend_.run_script(queue(), script, parameters);
  if (status != TRINE_OK) check(status, operation);
  counters.launches += launches;
}

bool DeviceState::offer_rows(std::span<const Stage> stages, std::string_view operation) {
  std::vector<std::shared_ptr<Prepared>> held;
  std::vector<trine_stage> list;
  for (const Stage& stage : stages)
    list.push_back({held.emplace_back(prepare(stage.program, operation))->handle(), stage.arguments});
  const trine_status status = backend_.launch_rows(queue(), list.data(), list.size());
  if (status == TRINE_UNSUPPORTED) return false;
  check(status, operation);
  return true;
}

void DeviceState::launch_rows(std::span<const Stage> stages, std::string_view operation) {
  if (offer_rows(stages, operation)) {
    ++counters.launches;
  } else {
    for (const Stage& stage : stages) launch(stage.program, stage.arguments, operation);
  }
}

void DeviceState::map_host(void* host, std::int64_t bytes, bool writable, std::string_view operation) {
  check(backend_.map_host(first_queue_, host, static_cast<std::size_t>(bytes), writable ? 1 : 0), operation);
}

void* DeviceState::allocate_pinned(std::int64_t bytes, std::string_view operation) {
  void* host = nullptr;
  if (backend_.allocate_pinned == nullptr) return host;
  const trine_status status = backend_.allocate_pinned(first_queue_, static_cast<std::size_t>(bytes), &host);
  if (status == TRINE_OUT_OF_MEMORY)
    fail<MemoryError>("{}: {} bytes of the host's memory cannot be pinned", operation, bytes);
  check(status, operation);
  return host;
}

void DeviceState::begin_range(const std::string& name) const {
  if (backend_.begin_range != nullptr) backend_.begin_range(name.c_str());
}

void DeviceState::end_range() const {
  if (backend_.begin_range != nullptr) backend_.end_range();
}

bool DeviceState::run_routine(const trine_routine_call& call, std::string_view operation) {
  if (!run_routine_uncounted(call, operation)) return false;
  ++counters.launches;
  return true;
}

bool DeviceState::run_routine_uncounted(const trine_routine_call& call, std::string_view operation) {
  if (backend_.run_routine == nullptr) return false;
  const trine_status status = backend_.run_routine(queue(), &call);
  if (status == TRINE_UNSUPPORTED) return false;
  check(status, operation);
  return true;
}

std::string DeviceState::source_of(const ir::Program& program) const {
  const trine_program view = program.view();
  ir::verify(view);
  if (backend_.emit_source == nullptr) return ir::to_string(view);
  std::string source;
  const auto receive = [](void* context, const char* text) { *static_cast<std::string*>(context) = text; };
  check(backend_.emit_source(&view, receive, &source), "source");
  return source;
}

std::int32_t DeviceState::find_device(const void* address) const {
  std::int32_t found = number_;
  if (backend_.find_device != nullptr && backend_.find_device(address, &found) != TRINE_OK)
    fail<ValueError>("from_memory: {} is not an address that a GPU can use: {}", address,
                     backend_.last_error());
  return found;
}

trine_raw_kernel* DeviceState::compile_raw(const trine_raw_source& source) {
  if (backend_.compile_raw == nullptr) {
    fail<BackendError>(
        "{}: a RawKernel is CUDA C, and cannot run on {}; a function made by kernel runs on any device",
        source.name, name_);
  }
  trine_raw_kernel* kernel = nullptr;
  const trine_status status = backend_.compile_raw(first_queue_, &source, &kernel);
  if (status == TRINE_FAILED) fail<CompileError>("{}: {}", source.name, backend_.last_error());
  check(status, source.name);
  return kernel;
}

void DeviceState::launch_raw(trine_raw_kernel* kernel, const trine_raw_launch& launch,
                             std::string_view operation) {
  check(backend_.launch_raw(queue(), kernel, &launch), operation);
  ++counters.launches;
}

void DeviceState::synchronize() {
  if (backend_.synchronize != nullptr) check(backend_.synchronize(queue()), "synchronize");
}

std::shared_ptr<Prepared> DeviceState::prepare(const ir::Program& program, std::string_view operation) {
  std::string key = program.key();
  const std::lock_guard lock(cache_mutex_);
  if (const auto found = by_key_.find(key); found != by_key_.end()) {
    recent_.splice(recent_.begin(), recent_, found->second);
    return recent_.front();
  }
  // It joins the list last, which cannot fail, so that the list never has what the map lacks.
  RecentFirst entry{std::make_shared<Prepared>(*this, program, std::move(key), operation)};
  by_key_.emplace(entry.front()->key(), entry.begin());
  if (recent_.size() == most_prepared) {
    for (std::size_t spared = 0; spared < most_prepared && recent_.back()->used.exchange(false); ++spared)
      recent_.splice(recent_.begin(), recent_, std::prev(recent_.end()));
    by_key_.erase(recent_.back()->key());
    recent_.pop_back();
  }
  recent_.splice(recent_.begin(), entry);
  return recent_.front();
}

void DeviceState::unload_kernels() {
  RecentFirst unloaded;
  {
    const std::lock_guard lock(cache_mutex_);
    by_key_.clear();
    unloaded.swap(recent_);
  }
  synchronize_all();  // Some may still be running.
}

void DeviceState::check(trine_status status, std::string_view operation) const {
  if (status != TRINE_OK) rethrow_interrupt();
  if (status == TRINE_OUT_OF_MEMORY) fail<MemoryError>("{}: {} is out of memory", operation, name_);
  if (status != TRINE_OK) fail<BackendError>("{}: {}: {}", operation, name_, backend_.last_error());
}

void DeviceState::call_on_all_queues(trine_status (*function)(trine_queue*), std::string_view operation) {
  if (function == nullptr) return;
  for (trine_queue* each : all_queues()) check(function(each), operation);
}

void require_room(const DeviceState& device, std::int64_t bytes, std::string_view operation) {
  if (device.total_bytes() > 0 && bytes > device.total_bytes()) fail_for_room(device, bytes, operation);
}

}  // namespace trine::detail
