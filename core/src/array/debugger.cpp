// What packaging/trine-gdb.py needs from a library that has no debug information.
#include <cstddef>
#include <exception>
#include <string>

#include "array/state.hpp"

using namespace trine;
using namespace trine::detail;

// The script reads these public types, whose layout programs have compiled in, by itself.
static_assert(sizeof(Array) == 2 * sizeof(void*) && sizeof(Shape) == 8 * sizeof(std::int64_t));

// GCC and Clang allow `offsetof` in any class that has no virtual base.
#pragma GCC diagnostic ignored "-Winvalid-offsetof"

// A reference has no `offsetof`, so the two that lead to a device are placed by their neighbours.
static_assert(offsetof(Storage, bytes) == sizeof(void*));
static_assert(sizeof(DeferredState) == sizeof(void*) + sizeof(ArrayState) + sizeof(void*));

// The script takes a storage's faults for a plain vector, and reads the site at the start of each.
static_assert(sizeof(Faults) == sizeof(std::vector<int>) && offsetof(trine_fault, site) == 0);

extern "C" {

struct DebuggerField {
  const char* name;
  std::size_t offset;
};

/// A null name ends the list.
TRINE_API extern const DebuggerField trine_debugger_fields[] = {
    {"state.storage", offsetof(ArrayState, storage)},
    {"state.offset", offsetof(ArrayState, offset)},
    {"state.shape", offsetof(ArrayState, shape)},
    {"state.strides", offsetof(ArrayState, strides)},
    {"state.dtype", offsetof(ArrayState, dtype)},
    {"state.deferred", offsetof(ArrayState, deferred)},
    {"state.deferred_device", sizeof(ArrayState)},
    {"storage.device", 0},
    {"storage.data", offsetof(Storage, data)},
    {"storage.producer", offsetof(Storage, producer)},
    {"storage.writers", offsetof(Storage, writers)},
    {"storage.launches_writing", offsetof(Storage, launches_writing)},
    {"storage.pins", offsetof(Storage, pins)},
    {"storage.faults", offsetof(Storage, faults)},
    {"record.fault", sizeof(std::shared_ptr<void>)},  // It is private, and follows the slab.
    {nullptr, 0},
};

/// The array's text, or that of its error. An exception would end the debugged program.
TRINE_API const char* trine_debugger_text(const Array* array) noexcept {
  thread_local std::string text;
  try {
    try {
      text = to_string(*array);
    } catch (const std::exception& error) {
      text = error.what();
    }
    return text.c_str();
  } catch (...) {
    return "there is no memory for the text";
  }
}
}
