// Arrays and Eigen's matrices over the same host memory. <trine/trine.hpp> leaves this header out.
#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <Eigen/Core>
#include <trine/error.hpp>
#include <trine/sharing.hpp>

namespace trine {

namespace detail {

using EigenStrides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using EigenRows = Eigen::Matrix<std::remove_const_t<T>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class T>
using EigenMapBase = Eigen::Map<std::conditional_t<std::is_const_v<T>, const EigenRows<T>, EigenRows<T>>,
                                Eigen::Unaligned, EigenStrides>;

inline void require_host(Device device, const std::string& operation) {
  if (device.uses_host_memory()) return;
  throw DeviceError(operation + ": Eigen cannot share the memory of " + device.name() + "; use to_device");
}

}  // namespace detail

/// An Eigen::Map that keeps an array's memory alive.
template <class T>
class EigenMap : public detail::EigenMapBase<T> {
 public:
  using detail::EigenMapBase<T>::operator=;

  /// Of a 2-d array, or of a 1-d one as a column.
  explicit EigenMap(Memory memory)
      : detail::EigenMapBase<T>(static_cast<T*>(memory.data), memory.shape[0], second(memory.shape),
                                {memory.strides[0], second(memory.strides)}),
        owner_(std::move(memory.owner)) {}
  EigenMap(const EigenMap&) = default;
  ~EigenMap() = default;

  /// Copies elements, as any Map does, so the owner stays.
  EigenMap& operator=(const EigenMap& other) {
    if (this != &other) detail::EigenMapBase<T>::operator=(other);
    return *this;
  }

 private:
  static std::int64_t second(const Shape& list) { return list.size() > 1 ? list[1] : 1; }

  std::shared_ptr<const void> owner_;
};

/// The elements of a 1-d or 2-d array whose dtype is T's. A const T gives a read-only map.
template <class T>
EigenMap<T> to_eigen(const Array& array) {
  detail::require_host(array.device(), "to_eigen");
  if (constexpr DType wanted = dtype_of<std::remove_const_t<T>>; array.dtype() != wanted) {
    throw TypeError("to_eigen: the array is " + std::string(name(array.dtype())) + ", not " +
                    std::string(name(wanted)));
  }
  if (array.ndim() != 1 && array.ndim() != 2)
    throw ShapeError("to_eigen: shape " + to_string(array.shape()) + " is neither 1-d nor 2-d");
  Memory memory = share(array);
  if (!memory.writable && !std::is_const_v<T>)
    throw ValueError("to_eigen: the array is read-only; ask for const elements");
  return EigenMap<T>(std::move(memory));
}

/// The elements of an Eigen matrix, array, block or map; 1-d if it is a vector by type, and read-only if it
/// is const. A temporary matrix or array is moved into the result. Any other memory, such as that behind a
/// block or a transpose, must outlive the result.
template <class Matrix>
Array from_eigen(Matrix&& matrix, Device device = host_device()) {
  using Dense = std::remove_cvref_t<Matrix>;
  static_assert((Dense::Flags & Eigen::DirectAccessBit) != 0, "an expression has no memory: call .eval()");
  detail::require_host(device, "from_eigen");
  if constexpr (std::is_lvalue_reference_v<Matrix>) {
    return from_eigen(std::shared_ptr<std::remove_reference_t<Matrix>>(std::shared_ptr<void>(), &matrix),
                      device);
  } else {
    return from_eigen(std::make_shared<Matrix>(std::forward<Matrix>(matrix)), device);
  }
}

/// The same, for a matrix whose ownership the array shares.
template <class Dense>
// NOLINTNEXTLINE(performance-unnecessary-value-param): it takes a share
Array from_eigen(std::shared_ptr<Dense> matrix, Device device = host_device()) {
  detail::require_host(device, "from_eigen");
  using T = typename Dense::Scalar;
  constexpr bool is_vector = Dense::IsVectorAtCompileTime;
  std::shared_ptr<const void> owner = matrix;
  if constexpr (std::is_same_v<Dense, EigenMap<T>> || std::is_same_v<Dense, EigenMap<const T>>) {
    if (owner.use_count() > 0) owner = detail::keep_alive(std::move(owner));
  }
  return from_memory(
      {const_cast<T*>(matrix->data()),
       is_vector ? Shape(matrix->size()) : Shape{matrix->rows(), matrix->cols()},
       is_vector ? Shape(matrix->innerStride()) : Shape{matrix->rowStride(), matrix->colStride()},
       dtype_of<T>, !std::is_const_v<std::remove_pointer_t<decltype(matrix->data())>>, std::move(owner)},
      device);
}

}  // namespace trine
