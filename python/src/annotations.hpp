// The Python types of what calls.hpp converts. python/tools/write_stubs.py makes the stubs from them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include <trine/trine.hpp>

namespace trine::python {

template <class T>
struct As {};

inline std::string taken(As<Array> /*type*/) { return "ArrayLike"; }
inline std::string taken(As<Operand> /*type*/) { return "ArrayLike"; }
inline std::string taken(As<Scalar> /*type*/) { return "Number"; }
inline std::string taken(As<DType> /*type*/) { return "DTypeLike"; }
inline std::string taken(As<Device> /*type*/) { return "DeviceLike | None"; }
inline std::string taken(As<Shape> /*type*/) { return "ShapeLike"; }
inline std::string taken(As<Axes> /*type*/) { return "Axes"; }
inline std::string taken(As<bool> /*type*/) { return "object"; }
inline std::string taken(As<std::int64_t> /*type*/) { return "SupportsIndex"; }
inline std::string taken(As<double> /*type*/) { return "SupportsFloat"; }
inline std::string taken(As<std::string> /*type*/) { return "str | bytes"; }
inline std::string taken(As<linalg::NormOrder> /*type*/) { return "float | str | None"; }
inline std::string taken(As<PadWidth> /*type*/) { return "ShapeLike"; }
inline std::string taken(As<random::Generator*> /*type*/) { return "RandomStream"; }
template <class T>
requires std::is_enum_v<T> std::string taken(As<T> /*type*/) { return "str"; }
template <class T>
std::string taken(As<std::optional<T>> /*type*/) {
  const std::string inner = taken(As<T>{});
  return inner.ends_with("None") ? inner : inner + " | None";
}
template <class T>
std::string taken(As<std::vector<T>> /*type*/) {
  return "Iterable[" + taken(As<T>{}) + "]";
}

inline std::string given(As<void> /*type*/) { return "None"; }
inline std::string given(As<Array> /*type*/) { return "Array"; }
inline std::string given(As<std::vector<Array>> /*type*/) { return "tuple[Array, ...]"; }
inline std::string given(As<Shape> /*type*/) { return "tuple[int, ...]"; }
inline std::string given(As<DType> /*type*/) { return "np.dtype[Any]"; }
inline std::string given(As<Device> /*type*/) { return "Device"; }
inline std::string given(As<std::string> /*type*/) { return "str"; }
inline std::string given(As<bool> /*type*/) { return "bool"; }

/// Those of the parameters, and then that of the result.
template <class Result, class... Parameters>
std::vector<std::string> annotations() {
  return {taken(As<std::remove_cvref_t<Parameters>>{})..., given(As<std::remove_cvref_t<Result>>{})};
}

}  // namespace trine::python
