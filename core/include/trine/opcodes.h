/* The types and opcodes of a Program. This file includes nothing, so that device compilers can read it. */
#ifndef TRINE_OPCODES_H
#define TRINE_OPCODES_H

/* X(name, C type). Core lowers bool to u8 holding 0 or 1, float16 to u16, and complex to pairs of floats. */
#define TRINE_TYPES(X)       \
  X(i8, signed char)         \
  X(i16, short)              \
  X(i32, int)                \
  X(i64, long long)          \
  X(u8, unsigned char)       \
  X(u16, unsigned short)     \
  X(u32, unsigned int)       \
  X(u64, unsigned long long) \
  X(f32, float)              \
  X(f64, double)

/* X(name, arity, accepted types, result). All inputs have one type; a word is u64, and a truth result u8.
   These give the same bits on every backend. */
#define TRINE_BASIC_OPCODES(X)                                                               \
  X(add, 2, any, same)                                                                       \
  X(subtract, 2, any, same)                                                                  \
  X(multiply, 2, any, same)                                                                  \
  X(divide, 2, floating, same)                                                               \
  X(floor_divide, 2, any, same)                                                              \
  X(remainder, 2, any, same)                                                                 \
  X(negative, 1, any, same)                                                                  \
  X(abs, 1, any, same)                                                                       \
  X(minimum, 2, any, same)                                                                   \
  X(maximum, 2, any, same)                                                                   \
  X(equal, 2, any, truth)                                                                    \
  X(not_equal, 2, any, truth)                                                                \
  X(less, 2, any, truth)                                                                     \
  X(less_equal, 2, any, truth)                                                               \
  X(bit_and, 2, integer, same)                                                               \
  X(bit_or, 2, integer, same)                                                                \
  X(bit_xor, 2, integer, same)                                                               \
  X(shift_left, 2, integer, same)                                                            \
  X(shift_right, 2, integer, same)                                                           \
  X(encode_half, 1, floating, same) /* the bits of the nearest float16, as a whole number */ \
  X(decode_half, 1, floating, same) /* the reverse */                                        \
  X(threefry, 2, word, same) /* Threefry-2x32-20 of a counter and a key, each with its first half low */

/* The C library's functions of these names. Those from exp on may differ between backends by a few ULP. */
#define TRINE_LIBM_OPCODES(X)     \
  X(sqrt, 1, floating, same)      \
  X(floor, 1, floating, same)     \
  X(ceil, 1, floating, same)      \
  X(trunc, 1, floating, same)     \
  X(rint, 1, floating, same)      \
  X(copysign, 2, floating, same)  \
  X(nextafter, 2, floating, same) \
  X(exp, 1, floating, same)       \
  X(exp2, 1, floating, same)      \
  X(expm1, 1, floating, same)     \
  X(log, 1, floating, same)       \
  X(log2, 1, floating, same)      \
  X(log10, 1, floating, same)     \
  X(log1p, 1, floating, same)     \
  X(cbrt, 1, floating, same)      \
  X(sin, 1, floating, same)       \
  X(cos, 1, floating, same)       \
  X(tan, 1, floating, same)       \
  X(asin, 1, floating, same)      \
  X(acos, 1, floating, same)      \
  X(atan, 1, floating, same)      \
  X(sinh, 1, floating, same)      \
  X(cosh, 1, floating, same)      \
  X(tanh, 1, floating, same)      \
  X(asinh, 1, floating, same)     \
  X(acosh, 1, floating, same)     \
  X(atanh, 1, floating, same)     \
  X(erf, 1, floating, same)       \
  X(erfc, 1, floating, same)      \
  X(atan2, 2, floating, same)

/* As inexact on floats, but more than a plain call. */
#define TRINE_WRAPPED_OPCODES(X) \
  X(hypot, 2, floating, same)    \
  X(pow, 2, any, same)

#define TRINE_ARITHMETIC_OPCODES(X) TRINE_BASIC_OPCODES(X) TRINE_LIBM_OPCODES(X) TRINE_WRAPPED_OPCODES(X)

/* X(name, how many of the fields a, b, c are values). A condition is a u8 that holds 0 or 1. */
#define TRINE_STRUCTURAL_OPCODES(X)                                                                         \
  X(constant, 0)    /* the bits a | b << 32 */                                                              \
  X(scalar, 0)      /* scalar argument a */                                                                 \
  X(load, 0)        /* component c of operand b at this point */                                            \
  X(position, 0)    /* i64: the offset of operand b; if c is not 0, that is the coordinate on axis c - 1 */ \
  X(gather, 1)      /* component c of operand b, the i64 value a elements past this point */                \
  X(scatter, 2)     /* updates with b the TRINE_TARGET c, the i64 value a elements past this point */       \
  X(check_index, 2) /* i64 or u64 index a into extent b, wrapped if negative; else 0 and fault site c */    \
  X(require, 2)     /* unless a: fault site c with the integer b; this point stops, and any other may */    \
  X(accumulator, 0) /* member a of the reduction's state */                                                 \
  X(incoming, 0)    /* member a of the state being merged into it */                                        \
  X(cast, 1)        /* value a in the instruction's type */                                                 \
  X(select, 3)      /* a ? b : c */                                                                         \
  X(fma, 3)         /* floats: a * b + c, rounded once */                                                   \
  X(variable, 0)    /* a mutable local, zero at first; only read and assign may use it */                   \
  X(read, 1)        /* what variable a holds now */                                                         \
  X(assign, 2)      /* sets variable a to b */                                                              \
  X(begin_if, 1)    /* begins a region that runs if a */                                                    \
  X(begin_loop, 0)  /* begins a region that repeats */                                                      \
  X(loop_while, 1)  /* directly inside a loop: leaves it unless a */                                        \
  X(end, 1)         /* ends region a, and with it the life of its values */

/* How a scatter changes a component. Points may meet at one element, in any order. All but a store are
   atomic, and their value is what the component held before. */
typedef enum trine_update {
  TRINE_UPDATE_STORE,
  TRINE_UPDATE_EXCHANGE,
  TRINE_UPDATE_ADD,
  TRINE_UPDATE_MINIMUM,
  TRINE_UPDATE_MAXIMUM,
  TRINE_UPDATE_COUNT
} trine_update;

#define TRINE_TARGET(operand, component, update) ((operand) << 4U | (component) << 3U | (update))
#define TRINE_TARGET_OPERAND(target) ((target) >> 4U)
#define TRINE_TARGET_COMPONENT(target) ((target) >> 3U & 1U)
#define TRINE_TARGET_UPDATE(target) ((target)&7U)

#define TRINE_TYPE_ENUMERATOR(name, type) TRINE_TYPE_##name,
typedef enum trine_type { TRINE_TYPES(TRINE_TYPE_ENUMERATOR) TRINE_TYPE_COUNT } trine_type;
#undef TRINE_TYPE_ENUMERATOR

#define TRINE_OPCODE_ENUMERATOR(name, ...) TRINE_OP_##name,
typedef enum trine_opcode {
  TRINE_STRUCTURAL_OPCODES(TRINE_OPCODE_ENUMERATOR) TRINE_ARITHMETIC_OPCODES(TRINE_OPCODE_ENUMERATOR)
      TRINE_OPCODE_COUNT
} trine_opcode;
#undef TRINE_OPCODE_ENUMERATOR

#endif
