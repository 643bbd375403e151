// The arithmetic of the scan routine, for every backend.
#pragma once

#include "backends/common/dispatch.hpp"

namespace trine::scalar {

template <class T>
struct alignas(2 * sizeof(T)) Complex {
  T re;
  T im;
};

/// How values of type `In` are accumulated and stored. An opcode that is a constant folds the switches away.
template <class In>
struct Scanning {
  using Value = In;
  using Total = typename Choice<is_floating<In>, f64, typename Choice<sizeof(In) == 1, i64, In>::Type>::Type;
  using Result = typename Choice<sizeof(In) == 1, i64, In>::Type;

  static TRINE_MEMBER Total widen(Value value) { return value; }
  static TRINE_MEMBER Result narrow(Total total) { return static_cast<Result>(total); }

  static TRINE_MEMBER Total identity(unsigned opcode) {
    if (opcode == TRINE_OP_multiply) return 1;
    if constexpr (is_floating<In>) {
      const f64 infinity = from_bits<f64>(0x7FF0'0000'0000'0000U);
      return opcode == TRINE_OP_add ? -0.0 : (opcode == TRINE_OP_minimum ? infinity : -infinity);
    } else {
      return opcode == TRINE_OP_add ? 0 : (opcode == TRINE_OP_minimum ? highest<Total> : ~highest<Total>);
    }
  }

  static TRINE_MEMBER Total combine(unsigned opcode, Total a, Total b) {
    if (opcode == TRINE_OP_add) return add(a, b);
    if (opcode == TRINE_OP_multiply) return multiply(a, b);
    return opcode == TRINE_OP_minimum ? minimum(a, b) : maximum(a, b);
  }
};

template <class T>
struct Scanning<Complex<T>> {
  using Value = Complex<T>;
  using Total = Complex<f64>;
  using Result = Value;

  static TRINE_MEMBER Total widen(Value value) { return {value.re, value.im}; }
  static TRINE_MEMBER Result narrow(Total total) {
    return {static_cast<T>(total.re), static_cast<T>(total.im)};
  }
  static TRINE_MEMBER Total identity(unsigned opcode) {
    return opcode == TRINE_OP_add ? Total{-0.0, -0.0} : Total{1, 0};
  }

  static TRINE_MEMBER Total combine(unsigned opcode, Total a, Total b) {
    if (opcode == TRINE_OP_add) return {a.re + b.re, a.im + b.im};
    // The identity must not turn an infinite factor into NaN.
    if (a.re == 1 && a.im == 0) return b;
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
};

/// Calls `visit(Scanning<In>{})` on the host, for a type that the routine takes.
template <class Visit>
void visit_scan_type(unsigned type, unsigned components, const Visit& visit) {
  switch (type) {
    case TRINE_TYPE_u8: return visit(Scanning<u8>{});
    case TRINE_TYPE_i64: return visit(Scanning<i64>{});
    case TRINE_TYPE_u64: return visit(Scanning<u64>{});
    case TRINE_TYPE_f32: return components == 2 ? visit(Scanning<Complex<f32>>{}) : visit(Scanning<f32>{});
    default: return components == 2 ? visit(Scanning<Complex<f64>>{}) : visit(Scanning<f64>{});
  }
}

}  // namespace trine::scalar
