// Calls no inline function with external linkage: the linker could pick another level's copy of it.
#include "backends/openmp/kernels.hpp"

#include "backends/common/dispatch.hpp"
#include "backends/openmp/mover.hpp"
#include "backends/openmp/product_kernels.hpp"
#include "backends/openmp/simd.hpp"
#include "backends/openmp/vector_math.hpp"

namespace trine::openmp {
namespace {

using namespace scalar;

template <class T>
const auto* chunk_of(const Source& source, int chunk) {
  return reinterpret_cast<const typename Lane<T>::Type*>(source.data + chunk * source.chunk_step);
}

__attribute__((always_inline)) inline void prefetch(const Source& source, const void* place) {
  __builtin_prefetch(static_cast<const char*>(place) + source.ahead, 0, 2);
}

/// Keeps the compiler from vectorising a loop that has too few iterations to gain by it.
__attribute__((always_inline)) inline void stay_scalar() { __asm__ volatile(""); }

/// Scalar and vector instructions give the same bits, since no operation is contracted.
template <class A, class B, class C, class Function>
__attribute__((always_inline)) inline void for_each_lane(char* out, Source a, Source b, Source c, int count,
                                                         Function function) {
  using Result = decltype(function(A{}, B{}, C{}));
  constexpr int group_lanes = 8;
  auto* results = lanes_of<Result>(out);
  for (; count >= chunk_lanes; count -= chunk_lanes, results += chunk_lanes) {
    const auto* first = chunk_of<A>(a, 0);
    const auto* second = chunk_of<B>(b, 0);
    const auto* third = chunk_of<C>(c, 0);
#pragma omp simd
    for (int lane = 0; lane < chunk_lanes; ++lane)
      results[lane] = function(first[lane], second[lane], third[lane]);
    a.data += a.chunk_step;
    b.data += b.chunk_step;
    c.data += c.chunk_step;
  }
  const auto* first = chunk_of<A>(a, 0);
  const auto* second = chunk_of<B>(b, 0);
  const auto* third = chunk_of<C>(c, 0);
  std::ptrdiff_t done = 0;
#pragma GCC unroll 1
  for (; done + group_lanes <= count; done += group_lanes) {
#pragma omp simd
    for (std::ptrdiff_t lane = 0; lane < group_lanes; ++lane)
      results[done + lane] = function(first[done + lane], second[done + lane], third[done + lane]);
  }
#pragma GCC unroll 1
  for (; done < count; ++done) {
    results[done] = function(first[done], second[done], third[done]);
    stay_scalar();
  }
}

template <class Operation, class T>
void compute(char* out, const Source& a, const Source& b, const Source& /*c*/, int count,
             void* /*function*/) {
  for_each_lane<T, T, T>(out, a, Operation::arity == 2 ? b : a, a, count,
                         [](T x, T y, T) { return Operation::apply(x, y); });
}

/// Integers have no vector division, but doubles divide those below 2^51 exactly enough.
template <class Operation, class T>
void compute_division(char* out, const Source& a, const Source& b, const Source& c, int count,
                      void* function) {
  constexpr u64 lowest = is_signed<T> ? u64{1} << 50U : 0;
  u64 sizes = 0;
  for (int chunk = 0; sizeof(T) == 8 && chunk * chunk_lanes < count; ++chunk) {
    const auto* dividends = chunk_of<u64>(a, chunk);
    const auto* divisors = chunk_of<u64>(b, chunk);
    const int left = count - chunk * chunk_lanes;
    const int lanes = left < chunk_lanes ? left : chunk_lanes;
    for (int lane = 0; lane < lanes; ++lane) sizes |= (dividends[lane] + lowest) | (divisors[lane] + lowest);
  }
  if (sizes >> 51U != 0) return compute<Operation, T>(out, a, b, c, count, function);
  for_each_lane<T, T, T>(out, a, b, a, count, [](T x, T y, T) {
    // A whole number that is added to this lies in the lowest bits, so that no conversion is needed.
    constexpr f64 shift = 0x1.8p52;
    const f64 dividend = from_bits<f64>(static_cast<u64>(x) + to_bits(shift)) - shift;
    const f64 divisor = from_bits<f64>(static_cast<u64>(y == 0 ? 1 : y) + to_bits(shift)) - shift;
    const f64 nearest = dividend / divisor + shift - shift;
    const f64 quotient = nearest - ((dividend - nearest * divisor) * divisor < 0 ? 1 : 0);
    const f64 result = Operation::opcode == TRINE_OP_remainder ? dividend - quotient * divisor : quotient;
    return static_cast<T>(y == 0 ? 0 : to_bits(result + shift) - to_bits(shift));
  });
}

/// To divide pixels by one number is common, and a product with its reciprocal is exact for bytes.
void divide_bytes(char* out, const Source& a, const Source& b, const Source& c, int count, void* function) {
  const auto* divisors = chunk_of<u8>(b, 0);
  const u8 divisor = divisors[0];
  u8 differences = 0;
  for (int lane = 0; lane < chunk_lanes && count >= chunk_lanes; ++lane)
    differences |= divisors[lane] ^ divisor;
  if (b.chunk_step != 0 || count < chunk_lanes || differences != 0 || divisor < 2)
    return compute<operation::floor_divide, u8>(out, a, b, c, count, function);
  const auto reciprocal = static_cast<u16>(0xFFFFU / divisor + 1);
  for_each_lane<u8, u8, u8>(out, a, a, a, count,
                            [=](u8 x, u8, u8) { return static_cast<u8>(u32{x} * reciprocal >> 16U); });
}

template <class To, class From>
void compute_cast(char* out, const Source& a, const Source& /*b*/, const Source& /*c*/, int count,
                  void* /*function*/) {
  for_each_lane<From, From, From>(out, a, a, a, count, [](From x, From, From) { return cast<To>(x); });
}

template <class To, class From>
void compute_add_cast(char* out, const Source& a, const Source& b, const Source& /*c*/, int count,
                      void* /*function*/) {
  for_each_lane<To, From, To>(out, a, b, a, count, [](To x, From y, To) { return add(x, cast<To>(y)); });
}

template <class Operation, class To, class From>
void absorb(char* state, const Source& values, int chunks) {
  // Bytes are first added in 16 bits, which hold the sum of a tile's chunks and fill four times fewer
  // vectors.
  constexpr bool in_stages = sizeof(From) == 1 && sizeof(To) > 1;
  using Partial = typename Choice<in_stages, i16, To>::Type;
  static_assert(most_tile_lanes / chunk_lanes * 255 <= highest<i16>);
  auto* totals = lanes_of<To>(state);
  Partial partials[chunk_lanes];
  for (int lane = 0; lane < chunk_lanes; ++lane) partials[lane] = in_stages ? 0 : cast<Partial>(totals[lane]);
  for (int chunk = 0; chunk < chunks; ++chunk) {
    const auto* items = chunk_of<From>(values, chunk);
    for (int lane = 0; lane < chunk_lanes; lane += 64 / sizeof(From)) prefetch(values, items + lane);
    for (int lane = 0; lane < chunk_lanes; ++lane)
      partials[lane] = Operation::apply(partials[lane], cast<Partial>(items[lane]));
  }
  for (int lane = 0; lane < chunk_lanes; ++lane)
    totals[lane] = in_stages ? add<To>(totals[lane], cast<To>(partials[lane])) : cast<To>(partials[lane]);
}

template <class Operation, class T, int half = chunk_lanes / 2>
void fold_chunk(char* state) {
  auto* totals = lanes_of<T>(state);
  for (int lane = 0; lane < half; ++lane)
    totals[lane] = Operation::apply(T{totals[lane]}, T{totals[lane + half]});
  if constexpr (half > 1) fold_chunk<Operation, T, half / 2>(state);
}

template <class Operation, class T>
void fold(char* state, int count) {
  if (count == chunk_lanes) return fold_chunk<Operation, T>(state);
  auto* totals = lanes_of<T>(state);
  for (std::ptrdiff_t lanes = count; lanes > 1;) {
    const std::ptrdiff_t merged = lanes / 2;
    lanes -= merged;
    for (std::ptrdiff_t lane = 0; lane < merged; ++lane) {
      totals[lane] = Operation::apply(T{totals[lane]}, T{totals[lane + lanes]});
      stay_scalar();
    }
  }
}

template <class T>
void compute_select(char* out, const Source& a, const Source& b, const Source& c, int count,
                    void* /*function*/) {
  for_each_lane<u8, T, T>(out, a, b, c, count, [](u8 condition, T x, T y) { return condition != 0 ? x : y; });
}

template <class T>
void compute_fma(char* out, const Source& a, const Source& b, const Source& c, int count,
                 void* /*function*/) {
  for_each_lane<T, T, T>(out, a, b, c, count, [](T x, T y, T z) { return scalar::fma(x, y, z); });
}

template <class T, int arity>
void compute_call(char* out, const Source& a, const Source& b, const Source& /*c*/, int count,
                  void* function) {
  using Vector __attribute__((vector_size(vector_bytes))) = T;
  constexpr int width = vector_bytes / sizeof(T);
  const auto call = [&](const auto& load) {
    if constexpr (arity == 1) {
      return reinterpret_cast<Vector (*)(Vector)>(function)(load(a));
    } else {
      return reinterpret_cast<Vector (*)(Vector, Vector)>(function)(load(a), load(b));
    }
  };
  int lane = 0;
  const auto start = [&](const Source& source) {
    return chunk_of<T>(source, lane / chunk_lanes) + lane % chunk_lanes;
  };
  for (; lane + width <= count; lane += width) {
    const Vector result = call([&](const Source& source) {
      prefetch(source, start(source));
      Vector vector;
      __builtin_memcpy(&vector, start(source), sizeof vector);
      return vector;
    });
    __builtin_memcpy(lanes_of<T>(out) + lane, &result, sizeof result);
  }
  const int rest = count - lane;
  if (rest == 0) return;
  // The scalar routine may round differently. Spare lanes repeat the first, as other values could be slow.
  const Vector result = call([&](const Source& source) {
    Vector vector = start(source)[0] - Vector{};
    copy_rows<T>({&vector, 0}, {start(source), 0}, 1, rest);
    return vector;
  });
  copy_rows<T>({lanes_of<T>(out) + lane, 0}, {&result, 0}, 1, rest);
}

#ifdef __AVX2__
void compute_exp(char* out, const Source& a, const Source& /*b*/, const Source& /*c*/, int count,
                 void* function) {
  constexpr std::ptrdiff_t width = Simd<float>::lanes;
  constexpr int together = 4;
  const Source source = a;  // Or each store would make it be read again.
  const int chunks = count / chunk_lanes;
  for (int chunk = 0; chunk < chunks; ++chunk) {
    const auto* given = chunk_of<float>(source, chunk);
    auto* results = lanes_of<float>(out) + std::ptrdiff_t{chunk} * chunk_lanes;
    for (std::ptrdiff_t lane = 0; lane < chunk_lanes; lane += together * width) {
      Floats x[together];
      for (int i = 0; i < together; ++i) {
        prefetch(source, given + lane + i * width);
        x[i] = Simd<float>::load(given + lane + i * width);
      }
      Exponential::of_each(x);
      for (int i = 0; i < together; ++i) Simd<float>::store(results + lane + i * width, x[i]);
    }
  }
  const Source rest{source.data + chunks * source.chunk_step, 0};
  compute_call<float, 1>(out + sizeof(float) * chunk_lanes * chunks, rest, rest, rest, count % chunk_lanes,
                         function);
}
#endif

Compute find_arithmetic(unsigned opcode, unsigned type) {
  if (opcode == TRINE_OP_floor_divide && type == TRINE_TYPE_u8) return divide_bytes;
  Compute found = nullptr;
  visit_arithmetic(opcode, type, [&]<class Operation, class T>(Operation, Tag<T>) {
    constexpr bool divides =
        Operation::opcode == TRINE_OP_floor_divide || Operation::opcode == TRINE_OP_remainder;
    if constexpr (divides && !is_floating<T> && sizeof(T) >= 4) {
      found = compute_division<Operation, T>;
    } else {
      found = compute<Operation, T>;
    }
  });
  return found;
}

Compute find_cast(unsigned to, unsigned from) {
  Compute found = nullptr;
  visit_cast(to, from, [&]<class To, class From>(Tag<To>, Tag<From>) { found = compute_cast<To, From>; });
  return found;
}

template <class To, class From>
constexpr bool sums_widen = sizeof(To) == 8 && sizeof(From) < 8 && is_floating<To> == is_floating<From>;

Compute find_add_cast(unsigned to, unsigned from) {
  Compute found = nullptr;
  visit_cast(to, from, [&]<class To, class From>(Tag<To>, Tag<From>) {
    if constexpr (sums_widen<To, From>) found = compute_add_cast<To, From>;
  });
  return found;
}

constexpr bool is_simple_merge(trine_opcode opcode) {
  return opcode == TRINE_OP_add || opcode == TRINE_OP_multiply || opcode == TRINE_OP_minimum ||
         opcode == TRINE_OP_maximum || opcode == TRINE_OP_bit_or;
}

Absorb find_absorb(unsigned opcode, unsigned to, unsigned from) {
  Absorb found = nullptr;
  visit_cast(to, from, [&]<class To, class From>(Tag<To>, Tag<From>) {
    if constexpr (sums_widen<To, From>) found = absorb<operation::add, To, From>;
  });
  if (to != from) return opcode == TRINE_OP_add ? found : nullptr;
  visit_arithmetic(opcode, to, [&]<class Operation, class T>(Operation, Tag<T>) {
    if constexpr (is_simple_merge(Operation::opcode)) found = absorb<Operation, T, T>;
  });
  return found;
}

FoldChunk find_fold(unsigned opcode, unsigned type) {
  FoldChunk found = nullptr;
  visit_arithmetic(opcode, type, [&]<class Operation, class T>(Operation, Tag<T>) {
    if constexpr (is_simple_merge(Operation::opcode)) found = fold<Operation, T>;
  });
  return found;
}

ProductKernels find_products(unsigned type) {
  if (type == TRINE_TYPE_f32) return {ProductAdder<f32>::along, ProductAdder<f32>::across};
  return {ProductAdder<f64>::along, ProductAdder<f64>::across};
}

Compute find_select(unsigned type) {
  Compute found = nullptr;
  visit_size(type, [&]<class T>(Tag<T>) { found = compute_select<T>; });
  return found;
}

Compute find_fma(unsigned type) { return type == TRINE_TYPE_f32 ? compute_fma<f32> : compute_fma<f64>; }

Compute find_call(unsigned type, unsigned arity, [[maybe_unused]] void* function) {
#ifdef __AVX2__
  if (function == reinterpret_cast<void*>(Exponential::of)) return compute_exp;
#endif
  if (type == TRINE_TYPE_f32) return arity == 1 ? compute_call<f32, 1> : compute_call<f32, 2>;
  return arity == 1 ? compute_call<f64, 1> : compute_call<f64, 2>;
}

Moves find_moves(unsigned type, unsigned components) {
  Moves found{};
  visit_size(type, [&]<class T>(Tag<T>) {
    found = components == 2
                ? Moves{Mover<T, 2>::load, Mover<T, 2>::store, Mover<T, 2>::gather, nullptr}
                : Moves{Mover<T, 1>::load, Mover<T, 1>::store, Mover<T, 1>::gather, Mover<T, 1>::store_where};
  });
  return found;
}

void positions(std::int64_t* lanes, const Block& block) {
  for_each_element<1, 0>(block, [=](std::int64_t lane, std::int64_t offset) { lanes[lane] = offset; });
}

template <class T>
void fill_with(char* lanes, const void* value, int count) {
  fill_rows<T>({lanes, 0}, {value, 0}, 1, count);
}

void fill(char* lanes, const void* value, std::size_t size, int count) {
  switch (size) {
    case 1: return fill_with<u8>(lanes, value, count);
    case 2: return fill_with<u16>(lanes, value, count);
    case 4: return fill_with<u32>(lanes, value, count);
    default: return fill_with<u64>(lanes, value, count);
  }
}

bool all_in_range(const Source& indices, const Source& extents, int count) {
  u64 signs = 0;
  for (int chunk = 0; chunk * chunk_lanes < count; ++chunk) {
    const auto* index = chunk_of<u64>(indices, chunk);
    const auto* extent = chunk_of<u64>(extents, chunk);
    const int left = count - chunk * chunk_lanes;
    const int lanes = left < chunk_lanes ? left : chunk_lanes;
    for (int lane = 0; lane < lanes; ++lane) signs |= index[lane] | (extent[lane] - 1 - index[lane]);
  }
  return signs >> 63U == 0;
}

}  // namespace

constinit const Kernels TRINE_KERNELS{
    find_arithmetic, find_cast, find_select, find_fma,  find_add_cast, find_absorb,  find_fold, find_products,
    find_call,       improved,  find_moves,  positions, fill,          all_in_range, stream,    fence};

}  // namespace trine::openmp
