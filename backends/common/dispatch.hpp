// Turns a run-time type or arithmetic opcode into a template argument, for the interpreters.
#pragma once

#include "backends/common/scalar_ops.hpp"

#ifdef __CUDACC__
#define TRINE_MEMBER __device__ __forceinline__
#else
#define TRINE_MEMBER __attribute__((always_inline))
#endif

namespace trine::scalar {

template <class T>
struct Tag {
  using Type = T;
};

/// Calls `visit(Tag<T>{})`.
template <class Visit>
TRINE_INLINE void visit_type(unsigned type, const Visit& visit) {
  switch (type) {
#define TRINE_CASE(name, ...) \
  case TRINE_TYPE_##name: return visit(Tag<name>{});
    TRINE_TYPES(TRINE_CASE)
#undef TRINE_CASE
    default: return;
  }
}

/// Calls `visit(Tag<T>{})` with the unsigned T of the type's size, for instructions that only move bits.
template <class Visit>
TRINE_INLINE void visit_size(unsigned type, const Visit& visit) {
  switch (type) {
    case TRINE_TYPE_i8:
    case TRINE_TYPE_u8: return visit(Tag<u8>{});
    case TRINE_TYPE_i16:
    case TRINE_TYPE_u16: return visit(Tag<u16>{});
    case TRINE_TYPE_i32:
    case TRINE_TYPE_u32:
    case TRINE_TYPE_f32: return visit(Tag<u32>{});
    default: return visit(Tag<u64>{});
  }
}

/// Calls `visit(Tag<To>{}, Tag<From>{})`.
template <class Visit>
TRINE_INLINE void visit_cast(unsigned to, unsigned from, const Visit& visit) {
  visit_type(to, [&](auto to_tag) { visit_type(from, [&](auto from_tag) { visit(to_tag, from_tag); }); });
}

namespace accepts {
template <class T>
constexpr bool any = true;
template <class T>
constexpr bool integer = !is_floating<T>;
template <class T>
constexpr bool floating = is_floating<T>;
template <class T>
constexpr bool word = sizeof(T) == 8 && !is_signed<T>;
}  // namespace accepts

/// Each has `apply(a, b)`; one that takes a single input ignores `b`.
namespace operation {
#define TRINE_INPUTS_1 (a)
#define TRINE_INPUTS_2 (a, b)
#define TRINE_OPERATION(name, inputs, types, ...)               \
  struct name {                                                 \
    static constexpr trine_opcode opcode = TRINE_OP_##name;     \
    static constexpr int arity = inputs;                        \
    template <class T>                                          \
    static constexpr bool takes = accepts::types<T>;            \
    template <class T>                                          \
    static TRINE_MEMBER auto apply(T a, [[maybe_unused]] T b) { \
      return scalar::name TRINE_INPUTS_##inputs;                \
    }                                                           \
  };
TRINE_ARITHMETIC_OPCODES(TRINE_OPERATION)  // NOLINT(readability-identifier-naming): named as the opcodes are
#undef TRINE_OPERATION
#undef TRINE_INPUTS_1
#undef TRINE_INPUTS_2
}  // namespace operation

template <class Operation, class Visit>
TRINE_INLINE void visit_accepted_type(unsigned type, const Visit& visit) {
  visit_type(type, [&]<class T>(Tag<T> tag) {
    if constexpr (Operation::template takes<T>) visit(Operation{}, tag);
  });
}

/// Calls `visit(Operation{}, Tag<T>{})`, where T is the type of the inputs.
template <class Visit>
TRINE_INLINE void visit_arithmetic(unsigned opcode, unsigned type, const Visit& visit) {
  switch (opcode) {
#define TRINE_CASE(name, ...) \
  case TRINE_OP_##name: return visit_accepted_type<operation::name>(type, visit);
    TRINE_ARITHMETIC_OPCODES(TRINE_CASE)
#undef TRINE_CASE
    default: return;
  }
}

}  // namespace trine::scalar
