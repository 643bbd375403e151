// Arrays over a program's own memory, and arrays' elements for its own loops.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include <trine/array.hpp>
#include <trine/sharing.hpp>

namespace trine {

namespace detail {

TRINE_API Array wrap_elements(Memory elements, const OptionalShape& shape, std::optional<Device> device);

/// Elements in host memory, which stays valid while this lives.
struct HostElements {
  /// From the first element to the one at this place in row-major order.
  std::int64_t offset_of(std::int64_t place) const {
    std::int64_t offset = 0;
    for (std::size_t axis = shape.size(); axis-- > 0; place /= shape[axis])
      offset += place % shape[axis] * strides[axis];
    return offset;
  }

  const void* first = nullptr;
  Shape shape;
  Shape strides;
  std::int64_t size = 0;
  /// In row-major order, the elements come in runs of this length, within which they lie `step` apart.
  std::int64_t run = 0;
  std::int64_t step = 1;
};

TRINE_API std::shared_ptr<const HostElements> host_elements(const Array& array, DType dtype);
[[noreturn]] TRINE_API void fail_for_indices(const Shape& indices, const Shape& shape);

}  // namespace detail

/// An array over the elements of a span, vector or other contiguous range, with no copy. They must outlive it
/// and its views, and are read-only if they are const. It has one axis, unless a row-major shape is given.
/// It is on the default device, if that can reach the host's memory, as a GPU does over the bus.
template <std::ranges::contiguous_range Range,
          class T = std::remove_reference_t<std::ranges::range_reference_t<Range>>>
requires std::ranges::borrowed_range<Range> && std::ranges::sized_range<Range> &&
    Element<std::remove_const_t<T>>
        Array wrap(Range&& elements, const OptionalShape& shape = {}, std::optional<Device> device = {}) {
  return detail::wrap_elements({.data = const_cast<std::remove_const_t<T>*>(std::ranges::data(elements)),
                                .shape = std::ranges::size(elements),
                                .strides = 1,
                                .writable = !std::is_const_v<T>},
                               shape, device);
}

/// The values that an array had when `host` was called. They stay valid, and a later write to the array does
/// not change them, unless its memory is shared with other code, as that of `wrap` is.
template <class T>
class HostView {
 public:
  using value_type = T;

  /// It goes in row-major order, and is valid while any copy of the view lives.
  class Iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = T;
    using difference_type = std::int64_t;
    using pointer = const T*;
    using reference = const T&;

    Iterator() = default;
    Iterator(const detail::HostElements& elements, std::int64_t place)
        : elements_(&elements), place_(place), end_of_run_(place + elements.run) {}

    const T& operator*() const { return static_cast<const T*>(elements_->first)[offset_]; }
    const T* operator->() const { return &**this; }
    Iterator& operator++() {
      offset_ += elements_->step;
      if (++place_ == end_of_run_) {
        offset_ = elements_->offset_of(place_);
        end_of_run_ += elements_->run;
      }
      return *this;
    }
    Iterator operator++(int) { return std::exchange(*this, ++Iterator(*this)); }
    friend bool operator==(const Iterator& a, const Iterator& b) { return a.place_ == b.place_; }

   private:
    const detail::HostElements* elements_ = nullptr;
    std::int64_t place_ = 0;
    std::int64_t end_of_run_ = 0;
    std::int64_t offset_ = 0;
  };

  // A move copies, so no view is ever empty.
  HostView(const HostView&) = default;
  HostView& operator=(const HostView&) = default;
  ~HostView() = default;

  const Shape& shape() const { return elements_->shape; }
  /// In elements. They are the array's only if nothing was copied.
  const Shape& strides() const { return elements_->strides; }
  std::int64_t size() const { return elements_->size; }
  /// The element at index 0.
  const T* data() const { return static_cast<const T*>(elements_->first); }

  /// Takes an index for each axis; a negative one counts from the end. Throws IndexError.
  template <Integer... Indices>
  const T& operator()(Indices... indices) const {
    const std::int64_t* extent = shape().begin();
    const std::int64_t* stride = strides().begin();
    std::int64_t offset = 0;
    [[maybe_unused]] const auto follow = [&](std::int64_t index) {
      if (index < 0) index += *extent;
      if (index < 0 || index >= *extent++) return false;
      offset += index * *stride++;
      return true;
    };
    if (sizeof...(indices) != shape().size() || !(follow(Shape::Entry(indices).value) && ...))
      detail::fail_for_indices({indices...}, shape());
    return data()[offset];
  }

  Iterator begin() const { return {*elements_, 0}; }
  Iterator end() const { return {*elements_, size()}; }

 private:
  friend class Array;
  explicit HostView(std::shared_ptr<const detail::HostElements> elements) : elements_(std::move(elements)) {}

  std::shared_ptr<const detail::HostElements> elements_;
};

template <Element T>
HostView<T> Array::host() const {
  return HostView<T>(detail::host_elements(*this, dtype_of<T>));
}

}  // namespace trine
