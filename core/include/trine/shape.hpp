#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <trine/export.hpp>

namespace trine {

template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

/// A short list of integers: a shape, strides or axes. Up to six need no allocation.
class TRINE_API Shape {
 public:
  using value_type = std::int64_t;

  /// Lets a braced list mix integer types, as `{values.size(), 3}` does.
  struct Entry {
    template <Integer T>
    Entry(T given)
        : value(std::cmp_greater(+given, INT64_MAX) ? INT64_MAX : static_cast<std::int64_t>(given)) {}
    std::int64_t value;
  };

  Shape() = default;
  Shape(std::initializer_list<Entry> values) { append(values); }
  template <Integer T>
  Shape(const std::vector<T>& values) {
    append(values);
  }
  template <Integer T>
  Shape(T value) {
    push_back(Entry(value).value);
  }
  Shape(const Shape& other) : size_(other.size_), inline_(other.inline_), spilled_(other.copy_of_spilled()) {}
  Shape(Shape&& other) noexcept
      : size_(std::exchange(other.size_, 0)), inline_(other.inline_), spilled_(std::move(other.spilled_)) {}
  Shape& operator=(const Shape& other) { return *this = Shape(other); }
  Shape& operator=(Shape&& other) noexcept {
    size_ = std::exchange(other.size_, 0);
    inline_ = other.inline_;
    spilled_ = std::move(other.spilled_);
    return *this;
  }
  ~Shape() = default;

  static Shape filled(std::size_t size, std::int64_t value) {
    Shape result;
    result.inline_.fill(value);
    result.size_ = size < inline_capacity ? size : inline_capacity;
    while (result.size_ < size) result.spill(value);
    return result;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::int64_t* begin() { return spilled_ ? spilled_.get() : inline_.data(); }
  const std::int64_t* begin() const { return spilled_ ? spilled_.get() : inline_.data(); }
  std::int64_t* end() { return begin() + size_; }
  const std::int64_t* end() const { return begin() + size_; }
  std::int64_t& operator[](std::size_t i) { return begin()[i]; }
  std::int64_t operator[](std::size_t i) const { return begin()[i]; }

  void push_back(std::int64_t value) {
    if (size_ < inline_capacity) {
      inline_[size_++] = value;
    } else {
      spill(value);
    }
  }

  friend bool operator==(const Shape& a, const Shape& b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  static constexpr std::size_t inline_capacity = 6;

  template <class List>
  void append(const List& values) {
    for (const Entry entry : values) push_back(entry.value);
  }
  using Spilled = std::unique_ptr<std::int64_t[]>;
  void spill(std::int64_t value);
  Spilled copy_with_room(std::size_t size) const;
  Spilled copy_of_spilled() const { return spilled_ ? copy_with_room(size_) : nullptr; }

  std::size_t size_ = 0;
  std::array<std::int64_t, inline_capacity> inline_{};
  Spilled spilled_;  ///< All the entries, if they are too many. Its room is a power of two.
};

/// A Shape that may be left out: `0`, `{0, -1}`, or `{}` for the default, which an empty Shape is not.
class OptionalShape {
 public:
  OptionalShape() = default;
  template <Integer T>
  OptionalShape(T entry) : list_(Shape(entry)) {}
  OptionalShape(std::initializer_list<Shape::Entry> entries) : list_(Shape(entries)) {}
  template <Integer T>
  OptionalShape(const std::vector<T>& entries) : list_(Shape(entries)) {}
  OptionalShape(Shape entries) : list_(std::move(entries)) {}

  /// Nothing for the default.
  const std::optional<Shape>& list() const { return list_; }

 private:
  std::optional<Shape> list_;
};

/// The axes on which a function works.
using Axes = OptionalShape;

/// As Python writes a tuple: "(3, 4)", "(3,)", "()".
TRINE_API std::string to_string(const Shape& shape);
TRINE_API std::ostream& operator<<(std::ostream& stream, const Shape& shape);

}  // namespace trine
