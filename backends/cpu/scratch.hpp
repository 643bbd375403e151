#pragma once

#include <cstddef>
#include <cstdint>
#include <new>

#include "backends/common/plugin_support.hpp"

namespace trine::cpu {

/// Unset elements from the host's pool, whose pages are already mapped.
template <class T>
class Scratch {
 public:
  explicit Scratch(std::int64_t count) : bytes_(static_cast<std::size_t>(count) * sizeof(T)) {
    if (bytes_ == 0) return;
    data_ = static_cast<T*>(plugin::host().allocate_host(bytes_));
    if (data_ == nullptr) throw std::bad_alloc();
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (data_ != nullptr) plugin::host().deallocate_host(data_, bytes_);
  }

  T* data() const { return data_; }
  T& operator[](std::int64_t index) const { return data_[index]; }

 private:
  std::size_t bytes_;
  T* data_ = nullptr;
};

}  // namespace trine::cpu
