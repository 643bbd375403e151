#include "replay/backup.hpp"

#include <trine/manipulation.hpp>
#include <trine/runtime.hpp>

#include "array/state.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {

Backup::Backup(std::span<const Array> arguments, std::span<const Slot> slots,
               const std::vector<bool>& wanted) {
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    if (!wanted[slot]) continue;
    Storage& storage = *slots[slot].storage;
    const std::size_t before = arrays_.size();
    for (const Array& array : arguments) {
      if (peek(array).storage == &storage && array.writable()) arrays_.push_back(array);
    }
    if (arrays_.size() > before) continue;
    // It is a fixed capture, of which the view is not known.
    Array whole = make_handle(View{nullptr, 0, storage.bytes, {1}, uint8}, true, nullptr);
    {
      const RuntimeLock lock;
      ++(const_cast<ArrayState&>(peek(whole)).storage = &storage)->handles;
    }
    arrays_.push_back(std::move(whole));
  }
  copies_ = copies_of(arrays_);
}

void Backup::restore() const {
  for (std::size_t place = 0; place < arrays_.size(); ++place) copyto(arrays_[place], copies_[place]);
}

std::vector<Array> copies_of(std::span<const Array> arrays) {
  std::vector<Array> copies;
  for (const Array& array : arrays) eval(copies.emplace_back(copy(array)));
  return copies;
}

}  // namespace trine::detail
