// The floating types as NVIDIA's libraries name them.
#pragma once

#include <tuple>
#include <type_traits>

#include <cuComplex.h>
#include <library_types.h>
#include <trine/routines.h>

namespace trine::cuda {

template <class T>
constexpr bool is_complex = !std::is_floating_point_v<T>;
template <class T>
using RealOf = std::conditional_t<sizeof(T) == (is_complex<T> ? 8 : 4), float, double>;

/// Picks among four, given in BLAS's order: S, D, C, Z.
template <class T, class... Choices>
constexpr auto for_type(Choices... choices) {
  return std::get<(is_complex<T> ? 2 : 0) + (sizeof(RealOf<T>) == 8 ? 1 : 0)>(std::tuple(choices...));
}

template <class T>
constexpr cudaDataType data_type = for_type<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);

/// Calls `visit(T{})` with the call's type.
template <class Visit>
auto visit_floating(const trine_routine_call& call, const Visit& visit) {
  if (call.type == TRINE_TYPE_f32) return call.components == 2 ? visit(cuComplex{}) : visit(float{});
  return call.components == 2 ? visit(cuDoubleComplex{}) : visit(double{});
}

}  // namespace trine::cuda

// Declares a member template that gives the function of `library` for a type, such as cusolverDnZheevd.
#define TRINE_IMPORT_TYPED(prefix, real, complex)                                                        \
  template <class T>                                                                                     \
  auto real() const {                                                                                    \
    using Function =                                                                                     \
        decltype(for_type<T>(prefix##S##real, prefix##D##real, prefix##C##complex, prefix##Z##complex)); \
    static const Function found = library.find<std::remove_pointer_t<Function>>(                         \
        for_type<T>(#prefix "S" #real, #prefix "D" #real, #prefix "C" #complex, #prefix "Z" #complex));  \
    return found;                                                                                        \
  }
