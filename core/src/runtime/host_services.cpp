#include "runtime/host_services.hpp"

#include <exception>

#include "runtime/affinity.hpp"
#include "runtime/counters.hpp"
#include "runtime/host_pool.hpp"
#include "runtime/interrupts.hpp"
#include "runtime/log.hpp"
#include "runtime/profile.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {
namespace {

/// No exception may reach a backend; a failed service gives a null or nothing.
template <class Service>
auto quietly(const Service& service) noexcept {
  try {
    return service();
  } catch (const std::exception&) {
    return decltype(service())();
  }
}

}  // namespace

const trine_host& host_services() {
  static constexpr trine_host services{
      .size = sizeof(trine_host),
      .abi_version = TRINE_ABI_VERSION,
      .log = [](const char* message) { quietly([&] { log(message); }); },
      .count_compile = [] { ++counters.compiles; },
      .begin_team = [] { return quietly([] { return &begin_team(); }); },
      .join_team = [](const trine_team* team) { quietly([&] { join_team(*team); }); },
      .allocate_host =
          [](std::size_t bytes) { return quietly([&] { return HostPool::instance().allocate(bytes); }); },
      .deallocate_host = [](void* block,
                            std::size_t bytes) { HostPool::instance().deallocate(block, bytes); },
      .trim_host = [] { quietly([] { HostPool::instance().trim(); }); },
      .measure_host =
          [](std::uint64_t* total_bytes, std::uint64_t* reserved_bytes) {
            quietly([&] {
              *total_bytes = static_cast<std::uint64_t>(HostPool::instance().total_bytes());
              *reserved_bytes = static_cast<std::uint64_t>(HostPool::instance().reserved_bytes());
            });
          },
      .current_account = Profiled::current_account,
      .charge_compile = [](void* account,
                           double seconds) { quietly([&] { Profiled::charge_compile(account, seconds); }); },
      .warming_up = []() -> std::int32_t { return warm_up_depth(); },
      .interrupted = []() -> std::int32_t { return launch_is_interrupted() ? 1 : 0; },
      .renew_fork_handlers = register_fork_handlers,
  };
  return services;
}

}  // namespace trine::detail
