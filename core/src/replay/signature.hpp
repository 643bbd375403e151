// What a recording may take for granted about the memory that it is given. It needs the RuntimeLock
// throughout.
//
// Each storage gets a *slot*, in the order of first mention, so that equal words mean equal aliasing. Offsets
// count from the slot's *anchor*, the first that was mentioned, so that one recording serves each row of a
// matrix.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/queue.hpp"

namespace trine::detail {

template <class T>
using ShortList = std::vector<T, RecyclingAllocator<T>>;

struct Slot {
  char* address() const { return static_cast<char*>(storage->address(anchor)); }

  Storage* storage;
  std::int64_t anchor;
  /// The first slot whose memory it overlaps, by way of any others; or else its own number.
  std::uint32_t leader;
};

class Signature {
 public:
  Signature() {
    constexpr std::size_t usual_words = 96;
    constexpr std::size_t usual_slots = 16;
    words.reserve(usual_words);
    slots.reserve(usual_slots);
  }

  void add(std::uint64_t word) { words.push_back(word); }
  /// Without its length.
  void add(const Shape& list) {
    for (const std::int64_t entry : list) add(static_cast<std::uint64_t>(entry));
  }
  void add(Storage& storage, std::int64_t offset) {
    const int number = storage.notes(walk_).slot;
    if (number < 0) return add_slot(storage, offset);
    const std::int64_t distance = offset - slots[static_cast<std::size_t>(number)].anchor;
    add(static_cast<std::uint64_t>(number) << 2U | (distance != 0 ? 3U : 1U));
    if (distance != 0) add(static_cast<std::uint64_t>(distance));
  }
  /// The storage's slot, or null.
  const Slot* find(Storage& storage) const {
    const int number = storage.notes(walk_).slot;
    return number < 0 ? nullptr : &slots[static_cast<std::size_t>(number)];
  }
  /// Call it last. Memory that other code has lent may be seen through several storages.
  void add_overlaps();

  std::uint64_t hash() const;
  /// The number of its notes in the storages.
  std::uint64_t walk() const { return walk_; }

  ShortList<std::uint64_t> words;
  ShortList<Slot> slots;

 private:
  void add_slot(Storage& storage, std::int64_t offset);

  std::uint64_t walk_ = begin_walk();
  bool has_borrowed_ = false;
};

}  // namespace trine::detail
