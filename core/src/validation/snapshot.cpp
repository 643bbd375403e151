#include "validation/snapshot.hpp"

#include <algorithm>
#include <cfloat>
#include <cstring>
#include <list>

#include "support/program_info.hpp"

namespace trine::validation {
namespace {

template <class T>
long double read_as(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

}  // namespace

std::int64_t Elements::item_bytes() const {
  return static_cast<std::int64_t>(support::type_info[type].size * components);
}

Number Elements::operator[](std::int64_t index) const {
#define TRINE_READER(name, type) read_as<type>,
  static constexpr std::array readers{TRINE_TYPES(TRINE_READER)};
#undef TRINE_READER
  const char* item = data + index * item_bytes();
  return {readers[type](item), components == 2 ? readers[type](item + item_bytes() / 2) : 0};
}

void Elements::set(std::int64_t index, Number value) const {
  const std::complex<float> single(value);
  const std::complex<double> wide(value);
  std::memcpy(data + index * item_bytes(), type == TRINE_TYPE_f32 ? static_cast<const void*>(&single) : &wide,
              item_bytes());
}

long double Elements::epsilon() const {
  return type == TRINE_TYPE_f32 ? FLT_EPSILON : (type == TRINE_TYPE_f64 ? DBL_EPSILON : 0);
}

long double Elements::tiniest() const { return type == TRINE_TYPE_f32 ? FLT_TRUE_MIN : DBL_TRUE_MIN; }

Snapshot::Snapshot(detail::DeviceState& device, std::span<const Block> blocks) {
  std::vector<Block> sorted(blocks.begin(), blocks.end());
  std::erase_if(sorted, [](const Block& block) { return block.start == nullptr || block.bytes == 0; });
  std::ranges::sort(sorted, {}, [](const Block& block) { return std::pair(block.start, !block.guarded); });
  for (auto next = sorted.begin(); next != sorted.end();) {
    char* const start = static_cast<char*>(next->start);
    const std::int64_t guard = next->guarded ? detail::guard_bytes : 0;
    char* end = start + next->bytes;
    for (; next != sorted.end() && next->start < end; ++next)
      end = std::max(end, static_cast<char*>(next->start) + next->bytes);
    Region& region = regions_.emplace_back(Region{reinterpret_cast<std::uintptr_t>(start - guard),
                                                  std::vector<char>(end - start + 2 * guard), guard});
    device.download(region.bytes.data(), start - guard, std::ssize(region.bytes));
  }
}

char* Snapshot::at(const void* address) {
  for (Region& region : regions_) {
    if (region.holds(address)) return &region.bytes[reinterpret_cast<std::uintptr_t>(address) - region.start];
  }
  return nullptr;
}

Scratch::Scratch(detail::DeviceState& device, std::span<const char> contents, std::int64_t misalignment)
    : device_(device),
      bytes_(std::ssize(contents) + misalignment),
      block_(static_cast<char*>(device.allocate(bytes_, "TRINE_VALIDATE"))),
      address_(block_ + misalignment) {
  try {
    device.upload(address_, contents.data(), std::ssize(contents));
  } catch (...) {
    device.deallocate(block_, bytes_);
    throw;
  }
}

Snapshot replay(detail::DeviceState& device, Snapshot snapshot, std::span<void* const> addresses,
                const std::function<void(std::vector<void*>&)>& action) {
  std::vector<void*> moved(addresses.size());
  std::list<Scratch> copies;
  for (const Snapshot::Region& region : snapshot.regions()) {
    char* const start = copies.emplace_back(device, region.bytes, region.start % 16).address();
    for (std::size_t i = 0; i < moved.size(); ++i) {
      if (region.holds(addresses[i]))
        moved[i] = start + (reinterpret_cast<std::uintptr_t>(addresses[i]) - region.start);
    }
  }
  action(moved);
  for (auto copy = copies.begin(); Snapshot::Region & region : snapshot.regions())
    (copy++)->read(region.bytes);
  return snapshot;
}

}  // namespace trine::validation
