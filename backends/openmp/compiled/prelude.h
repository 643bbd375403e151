/* The start of every generated kernel. LANES, the points in one vector, and WIDEST, the bytes of the widest
   lane, are defined before it: together they fill a register. It includes nothing, which keeps compiles
   short. */

#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
#define TYPE(T, C)                                                                                \
  typedef C T;                                                                                    \
  typedef C T##_item __attribute__((may_alias));                                                  \
  typedef C T##v __attribute__((vector_size(LANES * sizeof(C))));                                 \
  typedef C T##_unaligned __attribute__((vector_size(LANES * sizeof(C)), aligned(1), may_alias)); \
  typedef C T##_register __attribute__((vector_size(LANES * WIDEST)));
TYPE(i8, signed char)
TYPE(i16, short)
TYPE(i32, int)
TYPE(i64, long long)
TYPE(u8, unsigned char)
TYPE(u16, unsigned short)
TYPE(u32, unsigned)
TYPE(u64, unsigned long long)
TYPE(f32, float)
TYPE(f64, double)

/* These mirror Block in kernels.hpp and Call in body.hpp. */
struct block {
  int lane, rows, length;
  i64 offset, row_stride, stride;
};
struct call {
  const struct block* blocks;
  char* const* data;
  const u64* scalars;
  char* const* outputs;
  void* const* functions;
  int privacy, streams, prefetches;
  i64 ahead;
  u64 fault_site, fault_value;
  _Bool (*should_stop)(void);
  int stopped;
};
typedef u64 (*scalar_function)(u64, u64, u64);
typedef u64 (*scatter_function)(void*, u64);

#define FROM_BITS(T, x) \
  ((union {             \
     u64 bits;          \
     T value;           \
   }){x}                \
       .value)
#define TO_BITS(T, x) \
  ({                  \
    union {           \
      u64 bits;       \
      T value;        \
    } both = {0};     \
    both.value = (x); \
    both.bits;        \
  })
#define FAULT(site, value) (call->fault_site = (site) + 1, call->fault_value = (u64)(value))
/* A loop may never end, so now and then it asks whether to stop. An ordinary call, however rare, would make
   the compiler keep the loop's values in memory. This one goes through a stub that saves every register. */
#ifdef __x86_64__
#ifdef __AVX__
/* The mask names the x87, SSE, AVX and AVX-512 registers, which take 2,688 bytes. */
#define SAVE_VECTORS "mov $0xE7, %eax; xor %edx, %edx; xsave (%rsp); vzeroupper;"
#define RESTORE_VECTORS "mov $0xE7, %eax; xor %edx, %edx; xrstor (%rsp);"
#else
#define SAVE_VECTORS "fxsave (%rsp);"
#define RESTORE_VECTORS "fxrstor (%rsp);"
#endif
/* Calls the function whose address is on the stack, and clears the zero flag if that gives true. */
__asm__(
    ".pushsection .text; call_keeping_registers: push %rbp; mov %rsp, %rbp\n"
    ".irp name, rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n push %\\name\n .endr\n"
    "sub $2688, %rsp; and $-64, %rsp\n"
    "lea 512(%rsp), %rdi; mov $64, %ecx; xor %eax, %eax; rep stosb\n" /* xsave's header starts as zeros. */
    SAVE_VECTORS "call *16(%rbp); mov %eax, %ebx;" RESTORE_VECTORS
    "test %bl, %bl; lea -80(%rbp), %rsp\n"
    ".irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rbx, rax, rbp\n pop %\\name\n .endr\n"
    "ret; .popsection");
/* It first steps over the red zone, where the caller may have values. */
#define SHOULD_STOP()                                                                                      \
  ({                                                                                                       \
    _Bool stops;                                                                                           \
    __asm__ volatile("lea -128(%%rsp), %%rsp; push %1; call call_keeping_registers; lea 136(%%rsp), %%rsp" \
                     : "=@ccnz"(stops)                                                                     \
                     : "r"(call->should_stop));                                                            \
    stops;                                                                                                 \
  })
#else
#define SHOULD_STOP() call->should_stop()
#endif
#define ITERATIONS_BETWEEN_CHECKS 65536
#define COUNT_ITERATION()                                \
  if (__builtin_expect(--iterations_left == 0, 0)) {     \
    if (SHOULD_STOP()) return (void)(call->stopped = 1); \
    iterations_left = ITERATIONS_BETWEEN_CHECKS;         \
  }

/* FOR_LANES lists F(lane, ...) for each lane. */
#define LANE_NUMBER(k, unused) k
#define STEPS(T) ((T##v){FOR_LANES(LANE_NUMBER, 0)})
#define SPLAT(T, x) ((T)(x) - (T##v){0})
/* GCC changes the width of integers more than twofold one lane at a time, so that is done in steps. */
#define NEARER_TO(T, x)                                                                                     \
  ({                                                                                                        \
    const __auto_type given = (x);                                                                          \
    __builtin_choose_expr(                                                                                  \
        sizeof(T) <= 2 * sizeof given[0] && sizeof given[0] <= 2 * sizeof(T), given,                        \
        __builtin_choose_expr(sizeof given[0] == 1 || sizeof given[0] == 4,                                 \
                              __builtin_convertvector(given, i16v), __builtin_convertvector(given, i32v))); \
  })
#define CONVERT(T, x) __builtin_convertvector(NEARER_TO(T, NEARER_TO(T, x)), T##v)
/* Threefry-2x32 with 20 rounds, of two u64v. */
#define THREEFRY(counter, key)                                                                   \
  ({                                                                                             \
    const u32v first = CONVERT(u32, key), second = CONVERT(u32, (key) >> 32);                    \
    const u32v keys[3] = {first, second, first ^ second ^ 0x1BD11BDAU};                          \
    const int rotations[8] = {13, 15, 26, 6, 17, 29, 16, 24};                                    \
    u32v low = CONVERT(u32, counter) + first, high = CONVERT(u32, (counter) >> 32) + second;     \
    _Pragma("GCC unroll 20") for (u32 done = 1; done <= 20; ++done) {                            \
      const int by = rotations[(done - 1) % 8];                                                  \
      low += high, high = (high << by | high >> (32 - by)) ^ low;                                \
      if (done % 4 == 0) low += keys[done / 4 % 3], high += keys[(done / 4 + 1) % 3] + done / 4; \
    }                                                                                            \
    CONVERT(u64, low) | CONVERT(u64, high) << 32;                                                \
  })
/* The expression may use k, the lane. */
#define BY_LANE(T, expression)                               \
  ({                                                         \
    T items[LANES];                                          \
    for (int k = 0; k < LANES; ++k) items[k] = (expression); \
    *(T##_unaligned*)items;                                  \
  })
#define EACH_LANE(bits) \
  for (u64 left = (bits), k; left != 0 && (k = __builtin_ctzll(left), 1); left &= left - 1)

/* A mask has -1 or 0 in each lane. Its bits have one place for each lane. */
#define ALL_BITS (~0ULL >> (64 - LANES))
#define FIRST_BITS(count) ((count) >= LANES ? ALL_BITS : (count) <= 0 ? 0 : (1ULL << (count)) - 1)
#define CONVERT_NOW(T, x) CONVERT(T, x)
#define MASK(comparison) CONVERT_NOW(MASK_LANE, comparison)
/* I is the signed integer of T's size, and m is a vector of those. */
#define BLEND(T, I, m, a, b)                            \
  ({                                                    \
    const I##v chosen = (I##v)(m);                      \
    (T##v)(((I##v)(a)&chosen) | ((I##v)(b) & ~chosen)); \
  })

/* The `quotient` or the `rest` of 64-bit integers. A whole number that is added to `shift` lies in its lowest
   bits, so that no conversion is needed. */
#define DIVIDE_LONG(T, a, b, lowest, wanted, by_lane)                                           \
  ({                                                                                            \
    const T##v dividends = (a), divisors = (b);                                                 \
    const f64v shift = SPLAT(f64, 0x1.8p52);                                                    \
    const f64v dividend = (f64v)((u64v)dividends + (u64v)shift) - shift;                        \
    const f64v divisor = (f64v)((u64v)divisors - (u64v)(divisors == 0) + (u64v)shift) - shift;  \
    const f64v nearest = dividend / divisor + shift - shift;                                    \
    const i64v rounded_up = (dividend - nearest * divisor) * divisor < 0;                       \
    const f64v quotient = nearest - (f64v)(rounded_up & (i64v)SPLAT(f64, 1));                   \
    const f64v rest = dividend - quotient * divisor;                                            \
    bits_of(MASK((((u64v)dividends + (lowest)) | ((u64v)divisors + (lowest))) >> 51 != 0)) != 0 \
        ? (T##v)BY_LANE(T, by_lane)                                                             \
        : (T##v)(((u64v)(wanted + shift) - (u64v)shift) & (u64v)(divisors != 0));               \
  })

#if WIDEST == 1
#define MASK_LANE i8
#define MASK_LETTER "b"
#define SIGN_BITS "vpmovmskb"
#elif WIDEST == 2
#define MASK_LANE i16
#define MASK_LETTER "w"
#elif WIDEST == 4
#define MASK_LANE i32
#define MASK_LETTER "d"
#define SIGN_BITS "vmovmskps"
#else
#define MASK_LANE i64
#define MASK_LETTER "q"
#define SIGN_BITS "vmovmskpd"
#endif

typedef JOIN(MASK_LANE, v) mask;
#define LANES_BELOW(T, count) (STEPS(T) < (T)((count) > LANES ? LANES : (count) < 0 ? 0 : (count)))
#define LANES_BELOW_NOW(T, count) LANES_BELOW(T, count)
#define FIRST_LANES(count) ((mask)LANES_BELOW_NOW(MASK_LANE, count))

static inline u64 bits_of(mask m) {
  u64 bits = 0;
#if defined(__AVX512F__)
  __asm__("vpmov" MASK_LETTER "2m %1, %0" : "=k"(bits) : "v"(m));
#elif defined(__AVX2__) && WIDEST != 2
  __asm__(SIGN_BITS " %1, %0" : "=r"(bits) : "x"(m));
#else
  for (int k = 0; k < LANES; ++k) bits |= (u64)(m[k] & 1) << k;
#endif
  return bits;
}

/* Memory. LOAD_8 to LOAD_64 and STORE_8 to STORE_64 move consecutive lanes of that many bits. Lanes outside
   the bits, or the mask m that goes with them, are not touched. */
#define PREFETCH(first, bytes) __builtin_prefetch((const char*)(first) + (bytes), 0, 2)
#define LOAD_BY_LANE(T, bits, address)     \
  ({                                       \
    T items[LANES] = {0};                  \
    EACH_LANE(bits) items[k] = *(address); \
    *(T##_unaligned*)items;                \
  })
#define LOAD_ANY(T, bits, m, first) \
  ((bits) == ALL_BITS ? *(const T##_unaligned*)(first) : LOAD_BY_LANE(T, bits, (first) + k))
#define STORE_ANY(T, bits, m, first, value) \
  if ((bits) == ALL_BITS)                   \
    *(T##_unaligned*)(first) = (value);     \
  else                                      \
    EACH_LANE(bits)(first)[k] = (value)[k]
#define LOAD_ALL(T, first)                             \
  ({                                                   \
    const T##v whole = *(const T##_unaligned*)(first); \
    (T##v) whole;                                      \
  })
/* Declares `start`, and the `step` in bytes. Their origin is hidden from the compiler, which would otherwise
   keep an address for each lane across the loop, in memory. */
#define WALK(T, first, stride)          \
  char* start = (char*)(first);         \
  i64 step = (stride) * (i64)sizeof(T); \
  __asm__("" : "+r"(start), "+r"(step))
#define STRIDED_ITEM(k, T) *(T##_item*)(start + (k)*step)
/* Compilers turn a list of vectors' lanes into a shuffle. */
#define REVERSED_ITEM(k, vector) vector[LANES - 1 - (k)]
#define ALTERNATE_ITEM(k, low, in_low, high, in_high) \
  (2 * (k) < LANES ? low[(2 * (k) + (in_low)) % LANES] : high[(2 * (k) + (in_high)) % LANES])
#define LOAD_STRIDED(T, I, bits, first, stride)                                       \
  ({                                                                                  \
    T##v strided = {0};                                                               \
    if ((bits) != ALL_BITS) {                                                         \
      /* A vector that is put together in memory could be read only after a stall. */ \
      WALK(T, first, stride);                                                         \
      EACH_LANE(bits) {                                                               \
        const T##v item = SPLAT(T, STRIDED_ITEM((i64)k, T));                          \
        strided = BLEND(T, I, STEPS(I) == (I)k, item, strided);                       \
      }                                                                               \
    } else if ((stride) == -1) {                                                      \
      const T##v backwards = LOAD_ALL(T, (first) - (LANES - 1));                      \
      strided = (T##v){FOR_LANES(REVERSED_ITEM, backwards)};                          \
    } else if ((stride) == 2) {                                                       \
      const T##v low = LOAD_ALL(T, first), high = LOAD_ALL(T, (first) + LANES - 1);   \
      strided = (T##v){FOR_LANES(ALTERNATE_ITEM, low, 0, high, 1)};                   \
    } else {                                                                          \
      WALK(T, first, stride);                                                         \
      strided = (T##v){FOR_LANES(STRIDED_ITEM, T)};                                   \
    }                                                                                 \
    strided;                                                                          \
  })
/* Of consecutive complex numbers. */
#define LOAD_COMPONENT(T, bits, first, c)                                       \
  ({                                                                            \
    T##v component;                                                             \
    if ((bits) != ALL_BITS) {                                                   \
      component = LOAD_BY_LANE(T, bits, (first) + 2 * k + (c));                 \
    } else {                                                                    \
      const T##v low = LOAD_ALL(T, first), high = LOAD_ALL(T, (first) + LANES); \
      component = (T##v){FOR_LANES(ALTERNATE_ITEM, low, c, high, c)};           \
    }                                                                           \
    component;                                                                  \
  })
#define SURELY_ALL(bits) (__builtin_constant_p(bits) && (bits) == ALL_BITS)
/* Unrolled, the lanes go straight from their register. */
#define STORE_STRIDED(T, bits, first, stride, value)                                            \
  {                                                                                             \
    WALK(T, first, stride);                                                                     \
    if (LANES <= 16 && SURELY_ALL(bits)) {                                                      \
      _Pragma("GCC unroll 16") for (int k = 0; k < LANES; ++k) STRIDED_ITEM(k, T) = (value)[k]; \
    } else {                                                                                    \
      EACH_LANE(bits) STRIDED_ITEM((i64)k, T) = (value)[k];                                     \
    }                                                                                           \
  }
#define FILL(T, first, count, value)                                                                      \
  _Pragma("GCC unroll 32") for (int k = 0; k < (count); k += LANES) * (T##_unaligned*)((T*)(first) + k) = \
      SPLAT(T, value)

#if defined(__AVX512F__)
/* A vector of eight bytes is not an operand, so it is moved as the lower half of a pair of words. */
typedef i64 word_pair __attribute__((vector_size(16)));
#define LOAD_AS(Register, instruction, T, bits, first)                 \
  ({                                                                   \
    Register loaded;                                                   \
    __asm__(instruction " %1, %0%{%2%}%{z%}"                           \
            : "=v"(loaded)                                             \
            : "m"(*(const T##_unaligned*)(first)), "Yk"((u64)(bits))); \
    loaded;                                                            \
  })
#define LOAD(instruction, T, bits, first) \
  (SURELY_ALL(bits) ? LOAD_ALL(T, first) : LOAD_AS(T##v, instruction, T, bits, first))
#define STORE(instruction, T, bits, first, value, operand) \
  if (SURELY_ALL(bits))                                    \
    *(T##_unaligned*)(first) = (value);                    \
  else                                                     \
    __asm__(instruction " %1, %0%{%2%}" : "+m"(*(T##_unaligned*)(first)) : "v"(operand), "Yk"((u64)(bits)))
#if LANES == 8
#define LOAD_8(T, bits, m, first) \
  (SURELY_ALL(bits) ? LOAD_ALL(T, first) : (T##v)LOAD_AS(word_pair, "vmovdqu8", T, bits, first)[0])
#define STORE_8(T, bits, m, first, value) STORE("vmovdqu8", T, bits, first, value, (word_pair){(i64)(value)})
#else
#define LOAD_8(T, bits, m, first) LOAD("vmovdqu8", T, bits, first)
#define STORE_8(T, bits, m, first, value) STORE("vmovdqu8", T, bits, first, value, value)
#endif
#define LOAD_16(T, bits, m, first) LOAD("vmovdqu16", T, bits, first)
#define LOAD_32(T, bits, m, first) LOAD("vmovups", T, bits, first)
#define LOAD_64(T, bits, m, first) LOAD("vmovupd", T, bits, first)
#define STORE_16(T, bits, m, first, value) STORE("vmovdqu16", T, bits, first, value, value)
#define STORE_32(T, bits, m, first, value) STORE("vmovups", T, bits, first, value, value)
#define STORE_64(T, bits, m, first, value) STORE("vmovupd", T, bits, first, value, value)
#define GATHER(T, I, letters, bits, m, table, offsets)                                       \
  ({                                                                                         \
    T##v gathered = {0};                                                                     \
    u16 wanted = (bits);                                                                     \
    __asm__("vpgather" #letters " (%2,%3,%c4), %0%{%1%}"                                     \
            : "+&v"(gathered), "+Yk"(wanted)                                                 \
            : "r"(table), "v"(offsets), "i"(sizeof(T)), "m"(*(const T(*)[1 << 27])(table))); \
    gathered;                                                                                \
  })
#define ROUNDING "vrndscalep"
#elif defined(__AVX2__)
#define LOAD(instruction, T, I, bits, m, first)                         \
  (SURELY_ALL(bits) ? LOAD_ALL(T, first) : ({                           \
    T##v loaded;                                                        \
    __asm__(instruction " %1, %2, %0"                                   \
            : "=x"(loaded)                                              \
            : "m"(*(const T##_unaligned*)(first)), "x"(CONVERT(I, m))); \
    loaded;                                                             \
  }))
/* A masked store is slow on some processors. */
#define STORE(instruction, T, I, bits, m, first, value) \
  if ((bits) == ALL_BITS)                               \
    *(T##_unaligned*)(first) = (value);                 \
  else                                                  \
    __asm__(instruction " %1, %2, %0" : "+m"(*(T##_unaligned*)(first)) : "x"(value), "x"(CONVERT(I, m)))
#define LOAD_32(T, bits, m, first) LOAD("vpmaskmovd", T, i32, bits, m, first)
#define LOAD_64(T, bits, m, first) LOAD("vpmaskmovq", T, i64, bits, m, first)
#define STORE_32(T, bits, m, first, value) STORE("vpmaskmovd", T, i32, bits, m, first, value)
#define STORE_64(T, bits, m, first, value) STORE("vpmaskmovq", T, i64, bits, m, first, value)
#define GATHER(T, I, letters, bits, m, table, offsets)                                       \
  ({                                                                                         \
    T##v gathered = {0};                                                                     \
    I##v wanted = CONVERT(I, m);                                                             \
    __asm__("vpgather" #letters " %1, (%2,%3,%c4), %0"                                       \
            : "+&x"(gathered), "+&x"(wanted)                                                 \
            : "r"(table), "x"(offsets), "i"(sizeof(T)), "m"(*(const T(*)[1 << 27])(table))); \
    gathered;                                                                                \
  })
#define ROUNDING "vroundp"
#else
#define LOAD_32 LOAD_ANY
#define LOAD_64 LOAD_ANY
#define STORE_32 STORE_ANY
#define STORE_64 STORE_ANY
#define GATHER(T, I, letters, bits, m, table, offsets) LOAD_BY_LANE(T, bits, (table) + (offsets)[k])
#endif
#if !defined(__AVX512F__)
#define LOAD_8 LOAD_ANY
#define LOAD_16 LOAD_ANY
#define STORE_8 STORE_ANY
#define STORE_16 STORE_ANY
#endif
#define LANES_TO_CACHE_LINE(address) (-(u64)(address) % 64 / sizeof *(address) % (PART_COUNT * LANES))
#if defined(__AVX2__)
/* A large result that is not read goes past the cache, which spares reading its lines first. The ordinary
   store must follow. */
#define STREAM_OR(T, bits, first, value)                                      \
  if (streams && (bits) == ALL_BITS && (u64)(first) % sizeof(T##v) == 0)      \
    __asm__("vmovntps %1, %0" : "=m"(*(T##_unaligned*)(first)) : "v"(value)); \
  else
#else
#define STREAM_OR(T, bits, first, value)
#endif
#define FLOAT_d "s"
#define FLOAT_q "d"

/* C has no vector form of these. Without the instructions, the emitter calls the plug-in for each lane. */
#if defined(__AVX2__)
#define SQRT(T, letter, x)                                            \
  ({                                                                  \
    T##v root;                                                        \
    __asm__("vsqrtp" FLOAT_##letter " %1, %0" : "=v"(root) : "v"(x)); \
    root;                                                             \
  })
#define ROUND(T, letter, mode, x)                                                  \
  ({                                                                               \
    T##v whole;                                                                    \
    __asm__(ROUNDING FLOAT_##letter " $" #mode ", %1, %0" : "=v"(whole) : "v"(x)); \
    whole;                                                                         \
  })
#define FMA(T, letter, a, b, c)                                                      \
  ({                                                                                 \
    T##v sum = (c);                                                                  \
    __asm__("vfmadd231p" FLOAT_##letter " %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b)); \
    sum;                                                                             \
  })
#else
#define SQRT(T, letter, x) BY_LANE(T, sizeof(T) == 4 ? __builtin_sqrtf((x)[k]) : __builtin_sqrt((x)[k]))
#endif

/* Applies a routine of the vector math library to all the parts, a whole register at a time. */
#define PARTS(T)                                         \
  union {                                                \
    T##v part[PART_COUNT];                               \
    T##_register whole[PART_COUNT * sizeof(T) / WIDEST]; \
  }
#define CALL_1(T, function, results, a)                                                                     \
  _Pragma("GCC unroll 4") for (unsigned r = 0; r < PART_COUNT * sizeof(T) / WIDEST; ++r) results.whole[r] = \
      ((T##_register(*)(T##_register))function)(a.whole[r])
#define CALL_2(T, function, results, a, b)                                                                  \
  _Pragma("GCC unroll 4") for (unsigned r = 0; r < PART_COUNT * sizeof(T) / WIDEST; ++r) results.whole[r] = \
      ((T##_register(*)(T##_register, T##_register))function)(a.whole[r], b.whole[r])
/* The same for one number. */
#define CALL_ONE_1(T, function, a) ((T##_register(*)(T##_register))function)((a) - (T##_register){0})[0]
#define CALL_ONE_2(T, function, a, b) \
  ((T##_register(*)(T##_register, T##_register))function)((a) - (T##_register){0}, (b) - (T##_register){0})[0]
