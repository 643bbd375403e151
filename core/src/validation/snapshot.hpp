// Copies of the memory that a launch uses, on the host and on other devices.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "runtime/device_state.hpp"

namespace trine::validation {

struct Block {
  void* start;
  std::int64_t bytes;
  bool guarded;  ///< It came from DeviceState::allocate, and so has a guard zone at each end.
};

/// Holds any float or integer exactly.
using Number = std::complex<long double>;

/// Of a float16, which Programs see as 16 bits.
inline bool is_half_nan(Number bits) { return (static_cast<unsigned>(bits.real()) & 0x7FFFU) > 0x7C00U; }

/// Typed elements in host memory.
struct Elements {
  char* data;
  unsigned type;
  unsigned components = 1;

  std::int64_t item_bytes() const;
  Number operator[](std::int64_t index) const;
  /// Of floats.
  void set(std::int64_t index, Number value) const;
  /// The spacing at 1; 0 for integers.
  long double epsilon() const;
  /// Of floats: the spacing at 0.
  long double tiniest() const;
};

class Snapshot {
 public:
  /// Blocks that overlap become one.
  struct Region {
    std::uintptr_t start;
    std::vector<char> bytes;
    std::int64_t guard;  ///< Of the bytes at each end.

    bool holds(const void* address) const {
      return reinterpret_cast<std::uintptr_t>(address) - start < bytes.size();
    }
  };

  Snapshot(detail::DeviceState& device, std::span<const Block> blocks);

  /// The copy of what lay at this address of the device; null for null.
  char* at(const void* address);
  std::vector<Region>& regions() { return regions_; }

 private:
  std::vector<Region> regions_;
};

/// Memory of a device, for validation's own use. It starts with a copy of some bytes.
class Scratch {
 public:
  /// Its address has this remainder by 16.
  Scratch(detail::DeviceState& device, std::span<const char> contents, std::int64_t misalignment = 0);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { device_.deallocate(block_, bytes_); }

  char* address() const { return address_; }
  void read(std::span<char> contents) const {
    device_.download(contents.data(), address_, std::ssize(contents));
  }

 private:
  detail::DeviceState& device_;
  std::int64_t bytes_;
  char* block_;
  char* address_;
};

/// Copies the snapshot to a device, runs `action` with these addresses moved there, and gives the outcome.
Snapshot replay(detail::DeviceState& device, Snapshot snapshot, std::span<void* const> addresses,
                const std::function<void(std::vector<void*>& moved)>& action);

}  // namespace trine::validation
