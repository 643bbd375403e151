#include "replay/signature.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace trine::detail {

using std::uint64_t;

void Signature::add_slot(Storage& storage, std::int64_t offset) {
  const auto number = static_cast<std::uint32_t>(slots.size());
  slots.emplace_back(&storage, offset, number);
  storage.notes(walk_).slot = static_cast<int>(number);
  has_borrowed_ = has_borrowed_ || storage.borrowed;
  // Programs are made for a class of alignment, and our own blocks all have the same.
  const uint64_t start = storage.borrowed ? reinterpret_cast<std::uintptr_t>(storage.data) : 0;
  const uint64_t traits = (start + static_cast<uint64_t>(offset)) % 16 << 2U | (storage.exposed ? 2U : 0U) |
                          (storage.device.has_streams() ? 1U : 0U);
  words.push_back(reinterpret_cast<std::uintptr_t>(&storage.device) << 7U | traits << 1U);
}

void Signature::add_overlaps() {
  if (!has_borrowed_) return;
  for (std::size_t later = 1; later < slots.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later && slots[later].storage->exposed; ++earlier) {
      if (!blocks_overlap(*slots[earlier].storage, *slots[later].storage)) continue;
      const auto [leader, other] = std::minmax({slots[earlier].leader, slots[later].leader});
      for (Slot& slot : slots) slot.leader = slot.leader == other ? leader : slot.leader;
    }
  }
  for (std::size_t number = 0; number < slots.size(); ++number) {
    const Slot& slot = slots[number];
    if (slot.leader == number) continue;
    words.insert(words.end(),
                 {number, slot.leader, static_cast<uint64_t>(slot.address() - slots[slot.leader].address())});
  }
}

uint64_t Signature::hash() const {
  // Two lanes, since each multiplication waits for the one before.
  uint64_t even = words.size();
  uint64_t odd = 0;
  for (const uint64_t word : words)
    even = (std::rotl(std::exchange(odd, even), 23) ^ word) * 0x9E3779B97F4A7C15U;
  return even ^ std::rotl(odd, 32);
}

}  // namespace trine::detail
