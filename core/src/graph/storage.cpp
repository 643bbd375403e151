#include "graph/storage.hpp"

#include <utility>

#include "graph/ordering.hpp"
#include "runtime/counters.hpp"

namespace trine::detail {
namespace {

struct Orphans {
  Storage* oldest = nullptr;
  Storage* newest = nullptr;
  std::int64_t bytes = 0;

  void add(Storage& storage) {
    storage.orphan = true;
    storage.older = std::exchange(newest, &storage);
    storage.newer = nullptr;
    (storage.older != nullptr ? storage.older->newer : oldest) = &storage;
    bytes += storage.bytes;
  }

  void remove(Storage& storage) {
    storage.orphan = false;
    (storage.older != nullptr ? storage.older->newer : oldest) = storage.newer;
    (storage.newer != nullptr ? storage.newer->older : newest) = storage.older;
    bytes -= storage.bytes;
  }
};
constinit Orphans orphans;

/// Storages that nothing refers to, chained through `newer`, so that freeing neither recurses nor allocates.
class Garbage {
 public:
  Garbage() = default;
  Garbage(const Garbage&) = delete;
  Garbage& operator=(const Garbage&) = delete;
  ~Garbage() {
    while (Storage* storage = first_) {
      first_ = storage->newer;
      drop_producer(*storage);
      delete storage;
    }
  }

  void consider(Storage& storage) {
    if (storage.handles > 0 || storage.pins > 0) return;
    if (storage.readers != nullptr) {
      if (!storage.orphan && !storage.producer) orphans.add(storage);
      return;
    }
    if (storage.orphan) orphans.remove(storage);
    storage.newer = std::exchange(first_, &storage);
  }

  void drop_producer(Storage& storage) {
    if (!storage.producer) return;
    storage.leave_watch();
    for (const Input& input : storage.producer->inputs) {
      if (input.storage == nullptr) continue;
      (input.previous != nullptr ? input.previous->next : input.storage->readers) = input.next;
      if (input.next != nullptr) input.next->previous = input.previous;
      consider(*input.storage);
    }
    storage.producer.reset();
  }

 private:
  Storage* first_ = nullptr;
};

}  // namespace

void Storage::allocate(const char* operation) {
  if (bytes == 0) return;
  data = device.allocate(bytes, operation);
  counters.add_bytes_in_use(bytes);
  const Touch touch{this, true};
  end_turn(device, {&touch, 1});
}

void Storage::deallocate() noexcept {
  if (data == nullptr || borrowed) return;
  try {
    const Touch touch{this, true};
    wait_for_turn(device, {&touch, 1});
  } catch (const std::exception&) {
    return;  // The device has failed, or was inherited through a fork. The block may still be in use.
  }
  device.deallocate(std::exchange(data, nullptr), bytes);
  counters.add_bytes_in_use(-bytes);
}

bool may_overlap(const View& a, const View& b) {
  if (element_count(a.shape) == 0 || element_count(b.shape) == 0) return false;
  if (a.storage != b.storage && !a.storage->borrowed && !b.storage->borrowed) return false;
  const auto bytes_of = [](const View& view) {
    const Reach reach = reach_of(view.shape, view.strides);
    const std::int64_t first = reinterpret_cast<std::intptr_t>(view.storage->data) + view.offset;
    return std::pair(first + reach.lowest * itemsize(view.dtype),
                     first + (reach.highest + 1) * itemsize(view.dtype));
  };
  return bytes_of(a).first < bytes_of(b).second && bytes_of(b).first < bytes_of(a).second;
}

void attach_producer(Storage& storage, Node&& node) noexcept {
  for (Input& input : storage.producer.emplace(std::move(node)).inputs) {
    if (input.storage == nullptr) continue;
    input.reader = &storage;
    input.next = std::exchange(input.storage->readers, &input);
    if (input.next != nullptr) input.next->previous = &input;
  }
}

void detach_producer(Storage& storage) noexcept { Garbage().drop_producer(storage); }
void settle(Storage& storage) noexcept { Garbage().consider(storage); }

std::uint64_t begin_walk() {
  static std::uint64_t latest = 0;
  return ++latest;
}

std::int64_t orphan_bytes() { return orphans.bytes; }

Storage& pop_orphan() {
  Storage& oldest = *orphans.oldest;
  orphans.remove(oldest);
  return oldest;
}

}  // namespace trine::detail
