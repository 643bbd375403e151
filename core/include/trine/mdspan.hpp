// Arrays and mdspans over the same memory. <trine/trine.hpp> leaves this header out. It uses only the
// standard's interface, so it serves std::mdspan and, before C++23, copies of that such as cuda::std::mdspan.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <version>

#ifdef __cpp_lib_mdspan
#include <mdspan>
#endif

#include <trine/error.hpp>
#include <trine/sharing.hpp>

namespace trine {

/// An mdspan of plain elements in memory. That leaves out an accessor that computes its values.
template <class View>
concept Mdspan = Element<typename View::value_type> &&
    std::same_as<typename View::data_handle_type, typename View::element_type*> &&
    std::same_as<typename View::reference, typename View::element_type&> &&
    std::copyable<typename View::mapping_type>;

/// An mdspan that keeps an array's memory alive, and shared.
template <Mdspan View>
class SharedMdspan : public View {
 public:
  SharedMdspan(const View& view, std::shared_ptr<const void> owner) : View(view), owner_(std::move(owner)) {}

  const std::shared_ptr<const void>& owner() const { return owner_; }

 private:
  std::shared_ptr<const void> owner_;
};

namespace detail {

/// The strides as an mdspan needs them, which is positive even along an axis where they do not matter.
template <class Integer, std::size_t rank>
std::array<Integer, rank> mdspan_strides(const Array& array) {
  const Shape& shape = array.shape();
  Shape strides = array.strides();
  // With no elements, any strides will do, so they become row-major.
  std::int64_t dense = 1;
  for (std::size_t axis = rank; axis-- > 0;) {
    if (array.size() == 0) strides[axis] = dense;
    if (shape[axis] == 1) strides[axis] = 1;
    dense *= std::max<std::int64_t>(shape[axis], 1);
  }
  Shape order = Shape::filled(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t axis) { return strides[axis]; });
  std::array<Integer, rank> result{};
  std::int64_t span = 1;
  std::int64_t least_stride = 1;  // The standard wants room for a whole stride after each last element.
  for (const std::size_t axis : order) {
    if (shape[axis] > 1 && strides[axis] < least_stride) {
      throw ValueError(
          "to_mdspan: strides " + to_string(array.strides()) +
          " run backward, or do not step over whole rows, as an mdspan's must; copy the array first");
    }
    least_stride = std::max(least_stride, strides[axis] * shape[axis]);
    span += strides[axis] * std::max<std::int64_t>(shape[axis] - 1, 0);
    if (std::cmp_greater(std::max(span, strides[axis]), +std::numeric_limits<Integer>::max()))
      throw OverflowError("to_mdspan: shape " + to_string(shape) + " needs a wider type of index");
    result[axis] = static_cast<Integer>(strides[axis]);
  }
  return result;
}

template <class View, std::size_t... axes>
typename View::mapping_type mdspan_mapping(const Array& array, std::index_sequence<axes...> /*all*/) {
  using Mapping = typename View::mapping_type;
  using Extents = typename View::extents_type;
  using Integer = typename View::index_type;
  const Shape& shape = array.shape();
  if (shape.size() != View::rank() || ((View::static_extent(axes) != std::dynamic_extent &&
                                        std::cmp_not_equal(View::static_extent(axes), shape[axes])) ||
                                       ...)) {
    throw ShapeError("to_mdspan: shape " + to_string(shape) +
                     " does not fit the rank and the fixed extents of the mdspan");
  }
  [[maybe_unused]] const auto strides = mdspan_strides<Integer, View::rank()>(array);
  const Extents extents(static_cast<Integer>(shape[axes])...);
  if constexpr (View::rank() == 0) {
    return {};
  } else if constexpr (std::is_constructible_v<Mapping, Extents>) {
    const Mapping mapping(extents);
    if (array.size() > 0 && ((shape[axes] > 1 && mapping.stride(axes) != strides[axes]) || ...)) {
      throw ValueError("to_mdspan: strides " + to_string(array.strides()) +
                       " are not those of the mdspan's layout; layout_stride takes any");
    }
    return mapping;
  } else {
    // Each library wants its own type of array for the strides, and names it only as this result.
    decltype(std::declval<Mapping>().strides()) list{};
    ((list[axes] = strides[axes]), ...);
    return Mapping(extents, list);
  }
}

template <class View, std::size_t... axes>
Memory mdspan_memory(const View& view, std::index_sequence<axes...> /*all*/) {
  if (!view.is_strided()) throw ValueError("from_mdspan: the layout has no strides");
  auto* first = const_cast<typename View::value_type*>(view.data_handle());
  if (!view.empty()) first += view.mapping()(static_cast<typename View::index_type>(0 * axes)...);
  return {.data = first,
          .shape = Shape{view.extent(axes)...},
          .strides = Shape{view.stride(axes)...},
          .writable = !std::is_const_v<typename View::element_type>};
}

}  // namespace detail

/// An array over the elements of an mdspan in any strided layout, with no copy. They must be in the device's
/// memory, and are read-only if they are const. Unless they are a SharedMdspan's, they must outlive the array
/// and its views.
template <Mdspan View>
Array from_mdspan(const View& view, Device device = host_device()) {
  Memory memory = detail::mdspan_memory(view, std::make_index_sequence<View::rank()>());
  if constexpr (requires { memory.owner = view.owner(); }) memory.owner = view.owner();
  return from_memory(std::move(memory), device);
}

/// The array's elements as this type of mdspan, with no copy, for code that runs on the device. The dtype,
/// rank, fixed extents and layout must fit. Const elements give a read-only view.
template <Mdspan View>
SharedMdspan<View> to_mdspan(const Array& array, Device device = host_device()) {
  if (array.device() != device && !(array.device().uses_host_memory() && device.uses_host_memory())) {
    throw DeviceError("to_mdspan: code on " + device.name() + " cannot use the memory of " +
                      array.device().name() + "; use to_device, or pass the array's device");
  }
  if (constexpr DType wanted = dtype_of<typename View::value_type>; array.dtype() != wanted) {
    throw TypeError("to_mdspan: the array is " + std::string(name(array.dtype())) + ", not " +
                    std::string(name(wanted)));
  }
  if (!array.writable() && !std::is_const_v<typename View::element_type>)
    throw ValueError("to_mdspan: the array is read-only; ask for const elements");
  const auto mapping = detail::mdspan_mapping<View>(array, std::make_index_sequence<View::rank()>());
  Memory memory = share(array);
  return {View(static_cast<typename View::element_type*>(memory.data), mapping), std::move(memory.owner)};
}

#ifdef __cpp_lib_mdspan
/// Where there is a std::mdspan, `to_mdspan<double, 2>(x)` is short for one with two axes and any strides.
template <class T, std::size_t rank>
auto to_mdspan(const Array& array, Device device = host_device()) {
  return to_mdspan<std::mdspan<T, std::dextents<std::int64_t, rank>, std::layout_stride>>(array, device);
}
#endif

}  // namespace trine
