#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <trine/device.hpp>
#include <trine/dtype.hpp>
#include <trine/shape.hpp>

namespace trine {

namespace detail {
class ArrayState;
}

/// Python's `start:stop:step`. `Slice{}` is everything, and `Slice{.step = -1}` reverses.
struct Slice {
  std::optional<std::int64_t> start = std::nullopt;
  std::optional<std::int64_t> stop = std::nullopt;
  std::int64_t step = 1;
};

/// One entry of a subscript: an integer, a Slice, `newaxis` or `ellipsis`.
class Index {
 public:
  enum class Kind : std::uint8_t { integer, slice, new_axis, remaining_axes };

  template <Integer T>
  Index(T position) : kind_(Kind::integer), slice_{Shape::Entry(position).value} {}
  constexpr Index(Slice slice) : kind_(Kind::slice), slice_(slice) {}
  constexpr explicit Index(Kind kind) : kind_(kind) {}

  Kind kind() const { return kind_; }
  std::int64_t position() const { return slice_.start.value_or(0); }
  const Slice& slice() const { return slice_; }

 private:
  Kind kind_;
  Slice slice_;
};
inline constexpr Index newaxis{Index::Kind::new_axis};
inline constexpr Index ellipsis{Index::Kind::remaining_axes};

template <class T>
class HostView;
class Operand;
class Selector;

/// An N-dimensional array on a device. As in NumPy, copies of the handle and views share their elements.
///
/// Operations take arrays by value: a temporary is then gone as soon as it has been used, and is never
/// stored.
class TRINE_API Array {
 public:
  /// A handle to nothing, to be assigned later. Using it throws ValueError.
  Array() = default;
  Array(const Array&) = default;
  Array(Array&&) noexcept = default;
  ~Array() = default;

  /// `x = y` makes the name `x` refer to `y`'s elements.
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & noexcept = default;
  /// `x[0] = y` writes through the view.
  void operator=(Operand values) &&;  // NOLINT(misc-unconventional-assign-operator)

  const Shape& shape() const;
  /// In elements.
  const Shape& strides() const;
  std::int64_t ndim() const;
  std::int64_t size() const;
  DType dtype() const;
  Device device() const;
  /// False for broadcast views and the like.
  bool writable() const;

  /// Views, even of a single element: `x[2]`, `x[Slice{1, -1}]`, `x[{ellipsis, 0, newaxis}]`.
  Array operator[](Index index) const { return (*this)[std::span<const Index>(&index, 1)]; }
  Array operator[](std::initializer_list<Index> indices) const {
    return (*this)[std::span<const Index>(indices.begin(), indices.size())];
  }
  Array operator[](std::span<const Index> indices) const;

  /// Copies, picked by integer arrays and masks: `x[indices]`, `x[x > 0]`, `x[{Slice{}, indices}]`.
  /// They are const so that assigning to one does not compile; use `assign_at`.
  const Array operator[](Array indices) const;
  /// Being a template makes this lose to the view where the list has no array.
  template <class = void>
  const Array operator[](std::initializer_list<Selector> selectors) const;

  /// Overwrites the elements, broadcasting `values` and casting them to this dtype.
  void assign(Operand values);
  Array& operator+=(Operand other);
  Array& operator-=(Operand other);
  Array& operator*=(Operand other);
  Array& operator/=(Operand other);
  Array& operator%=(Operand other);
  Array& operator&=(Operand other);
  Array& operator|=(Operand other);
  Array& operator^=(Operand other);
  Array& operator<<=(Operand other);
  Array& operator>>=(Operand other);

  /// A copy on another device, or this same array if it is there already.
  Array to_device(Device device) const;

  /// Copies the elements to host memory in row-major order, cast to `dtype`. `count` must equal `size()`.
  void copy_to_host(void* destination, std::int64_t count, DType dtype) const;

  /// The same, into a span of exactly `size()` elements.
  template <Element T, std::size_t extent>
  void copy_to(std::span<T, extent> destination) const {
    copy_to_host(destination.data(), std::ssize(destination), dtype_of<T>);
  }

  /// The only element. Throws OverflowError if T cannot hold it; a fraction is dropped for an integer T.
  template <Element T>
  T item() const {
    T value{};
    read_item(&value, dtype_of<T>);
    return value;
  }

  /// The elements in row-major order, cast to T.
  template <Element T>
  std::vector<T> to_vector() const {
    std::vector<std::conditional_t<std::same_as<T, bool>, unsigned char, T>> values(host_size(sizeof(T)));
    copy_to_host(values.data(), size(), dtype_of<T>);
    if constexpr (std::same_as<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

  /// The elements for the host to read, with no copy if they are in its memory as T. See <trine/host.hpp>.
  template <Element T>
  HostView<T> host() const;

 private:
  friend struct detail::Access;
  void read_item(void* destination, DType dtype) const;
  std::size_t host_size(std::size_t element_bytes) const;

  std::shared_ptr<const detail::ArrayState> state_;
};

/// An argument that may be an array or a plain number.
class Operand {
 public:
  Operand(Array array) : array_(std::move(array)) {}
  Operand(Scalar scalar) : scalar_(scalar) {}
  template <Element T>
  Operand(T value) : scalar_(value) {}

 private:
  friend struct detail::Access;

  Array array_;
  std::optional<Scalar> scalar_;
};

/// One entry of a subscript that may also be an array of integers, or a mask.
class Selector {
 public:
  template <std::convertible_to<Index> T>
  Selector(T index) : index_(index) {}
  Selector(Array array) : array_(std::move(array)) {}

 private:
  friend struct detail::Access;

  std::optional<Index> index_;
  Array array_;
};

/// Stores a result, as NumPy's `out=` does: it may be broadcast, and cast unless that changes its kind, as
/// from float to integer.
TRINE_API void copyto(Array destination, Array result);

/// `x[subscript]`, always as a copy.
TRINE_API Array copy_at(Array x, std::vector<Selector> subscript);
/// NumPy's `x[subscript] = values`. Where an element is picked more than once, the last value stays.
TRINE_API void assign_at(Array x, std::vector<Selector> subscript, Operand values);
/// NumPy's `add.at`: every pick counts. Floats are added in any order, so their last bits may vary.
TRINE_API void add_at(Array x, std::vector<Selector> subscript, Operand values);

template <class>
// NOLINTNEXTLINE(readability-const-return-type)
const Array Array::operator[](std::initializer_list<Selector> selectors) const {
  return copy_at(*this, selectors);
}

/// The elements, laid out as NumPy prints them. Of more than 1,000, only the edges are shown.
TRINE_API std::string to_string(const Array& array);
/// Writes that layout, with the stream's precision, and in its notation if that is fixed or scientific.
TRINE_API std::ostream& operator<<(std::ostream& stream, const Array& array);

}  // namespace trine
