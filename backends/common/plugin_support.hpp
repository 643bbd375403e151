// What a backend written in C++ needs to stand behind the C table.
#pragma once

#include <exception>
#include <new>
#include <string_view>
#include <type_traits>

#include <trine/plugin.h>

#include "backends/common/default_arithmetic.hpp"

namespace trine::plugin {

/// Core's services. Each plug-in has its own copy of this pointer, set by `new_table`.
const trine_host& host();

/// A table with its size, version and `last_error` filled in.
trine_backend new_table(const trine_host* services);

/// `new_table` for a single device that computes in host memory: only `describe`, `prepare`, `release` and
/// `launch` remain.
trine_backend new_host_table(const trine_host* services);

void set_description(trine_device_info& info, std::string_view text);
void describe_host(trine_device_info& info, std::string_view text, int threads);

/// Whether the calling thread's launch must stop, and fail. It is false where there is no core, as in the
/// reference library.
bool interrupted();
struct Interrupted : std::exception {
  const char* what() const noexcept override { return "the launch was interrupted"; }
};

void set_last_error(const char* message) noexcept;

/// Runs `action`, which may return a status, and turns an exception into a status and the last error.
template <class Action>
trine_status guarded(const Action& action) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(action())>) {
      action();
      return TRINE_OK;
    } else {
      return action();
    }
  } catch (const std::bad_alloc&) {
    set_last_error("out of memory");
    return TRINE_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    set_last_error(error.what());
    return TRINE_FAILED;
  }
}

/// Fills `prepare`, `release` and `launch` from a class that is built from a program and has
/// `run(arguments)`.
template <class Prepared>
void use_prepared_class(trine_backend& table) {
  table.prepare = [](trine_queue* /*queue*/, const trine_program* program, trine_prepared** prepared) {
    return guarded([&] { *prepared = reinterpret_cast<trine_prepared*>(new Prepared(*program)); });
  };
  table.release = [](trine_queue* /*queue*/, trine_prepared* prepared) {
    delete reinterpret_cast<Prepared*>(prepared);
  };
  table.launch = [](trine_queue* /*queue*/, trine_prepared* prepared, const trine_arguments* arguments) {
    const DefaultArithmetic arithmetic;
    return guarded([&] { reinterpret_cast<Prepared*>(prepared)->run(*arguments); });
  };
}

/// Fills `emit_source` from a function that gives a program's source as a string.
template <auto emit>
void use_emitter(trine_backend& table) {
  table.emit_source = [](const trine_program* program, void (*receive)(void*, const char*), void* context) {
    return guarded([&] { receive(context, emit(*program).c_str()); });
  };
}

}  // namespace trine::plugin
