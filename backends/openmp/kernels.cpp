// Calls no inline function with external linkage: the linker could pick another level's copy of it.
#include "backends/openmp/kernels.hpp"

#include "backends/common/dispatch.hpp"
#include "backends/openmp/simd.hpp"
#include "backends/openmp/transposer.hpp"
#include "backends/openmp/vector_math.hpp"

namespace trine::openmp {
namespace {

using namespace scalar;

/// The bytes of a lane are written as one type and read as another.
template <class T>
struct Lane {
  using Type __attribute__((may_alias)) = T;
};

template <class T>
auto* lanes_of(char* data) {
  return reinterpret_cast<typename Lane<T>::Type*>(data);
}

template <class T>
const auto* chunk_of(const Source& source, int chunk) {
  return reinterpret_cast<const typename Lane<T>::Type*>(source.data + chunk * source.chunk_step);
}

__attribute__((always_inline)) inline void prefetch(const Source& source, const void* place) {
  __builtin_prefetch(static_cast<const char*>(place) + source.ahead, 0, 2);
}

template <class A, class B, class C, class Function>
__attribute__((always_inline)) inline void for_each_lane(char* out, Source a, Source b, Source c, int count,
                                                         Function function) {
  using Result = decltype(function(A{}, B{}, C{}));
  for (int chunk = 0; chunk * chunk_lanes < count; ++chunk) {
    auto* results = lanes_of<Result>(out) + std::ptrdiff_t{chunk} * chunk_lanes;
    const auto* first = chunk_of<A>(a, chunk);
    const auto* second = chunk_of<B>(b, chunk);
    const auto* third = chunk_of<C>(c, chunk);
#pragma omp simd
    for (int lane = 0; lane < chunk_lanes; ++lane)
      results[lane] = function(first[lane], second[lane], third[lane]);
  }
}

template <class Operation, class T>
void compute(char* out, const Source& a, const Source& b, const Source& /*c*/, int count,
             void* /*function*/) {
  for_each_lane<T, T, T>(out, a, Operation::arity == 2 ? b : a, a, count,
                         [](T x, T y, T) { return Operation::apply(x, y); });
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
void fold(char* state) {
  auto* totals = lanes_of<T>(state);
  for (int lane = 0; lane < half; ++lane)
    totals[lane] = Operation::apply(T{totals[lane]}, T{totals[lane + half]});
  if constexpr (half > 1) fold<Operation, T, half / 2>(state);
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
  const auto load = [](const Source& source, int lane) {
    const auto* first = chunk_of<T>(source, lane / chunk_lanes) + lane % chunk_lanes;
    prefetch(source, first);
    Vector vector;
    __builtin_memcpy(&vector, first, sizeof vector);
    return vector;
  };
  Vector result{};
  for (int lane = 0; lane < count || lane % chunk_lanes != 0; lane += width) {
    // Past the count, any value will do, and a call costs too much to waste.
    if (lane < count) {
      if constexpr (arity == 1) {
        result = reinterpret_cast<Vector (*)(Vector)>(function)(load(a, lane));
      } else {
        result = reinterpret_cast<Vector (*)(Vector, Vector)>(function)(load(a, lane), load(b, lane));
      }
    }
    __builtin_memcpy(lanes_of<T>(out) + lane, &result, sizeof result);
  }
}

#ifdef __AVX2__
void compute_exp(char* out, const Source& a, const Source& /*b*/, const Source& /*c*/, int count,
                 void* /*function*/) {
  constexpr std::ptrdiff_t width = Simd<float>::lanes;
  constexpr int together = 4;
  const Source source = a;  // Or each store would make it be read again.
  for (int chunk = 0; chunk * chunk_lanes < count; ++chunk) {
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
}
#endif

/// Calls `move(lane, offset)` over the block, with the strides that vectorise well as constants.
template <class Move>
__attribute__((always_inline)) inline void for_each_element(const Block block, Move move) {
  const auto with_stride = [&](auto stride) {
    for (int row = 0; row < block.rows; ++row) {
      const std::int64_t lane = block.lane + row * block.length;
      const std::int64_t offset = block.offset + row * block.row_stride;
#pragma omp simd
      for (std::int64_t i = 0; i < block.length; ++i) move(lane + i, offset + i * stride());
    }
  };
  if (block.stride == 1) return with_stride([] { return 1; });
  if (block.stride == 0) return with_stride([] { return 0; });
  const bool lines_collide = block.row_stride == 1 && block.rows >= 8 && block.stride % 256 == 0;
  if (!lines_collide) return with_stride([&] { return block.stride; });
  // Each row would evict the cache lines that the next one needs. So the first row asks for them all, and the
  // rest finishes one line before the next.
  for (std::int64_t i = 0; i < block.length; ++i) move(block.lane + i, block.offset + i * block.stride);
  for (std::int64_t i = 0; i < block.length; ++i) {
#pragma GCC unroll 8
    for (std::int64_t row = 1; row < block.rows; ++row)
      move(block.lane + row * block.length + i, block.offset + row + i * block.stride);
  }
}

template <class T, int components>
struct Mover {
  using Item = typename Lane<T>::Type;

  static void read(Parts lanes, std::int64_t lane, const void* data, std::int64_t offset) {
    const Item* element = static_cast<const Item*>(data) + offset * components;
    const T first = element[0];
    const T last = element[components - 1];
    lanes_of<T>(lanes.first)[lane] = first;
    if constexpr (components == 2) lanes_of<T>(lanes.second)[lane] = last;
  }

  static void load(Parts lanes, const void* data, const Block& block) {
    if constexpr (components == 1) {
      if (Transposer<T>::suits(block)) return Transposer<T>::load(lanes.first, data, block);
    }
    for_each_element(block, [=](std::int64_t lane, std::int64_t offset) { read(lanes, lane, data, offset); });
  }

  static void store(Parts lanes, void* data, const Block& block) {
    for_each_element(block, [=](std::int64_t lane, std::int64_t offset) {
      Item* element = static_cast<Item*>(data) + offset * components;
      element[0] = lanes_of<T>(lanes.first)[lane];
      if constexpr (components == 2) element[1] = lanes_of<T>(lanes.second)[lane];
    });
  }

  static void gather(Parts lanes, const void* data, const std::int64_t* offsets, int count) {
#pragma GCC unroll 4
    for (int lane = 0; lane < count; ++lane) read(lanes, lane, data, offsets[lane]);
  }
};

Compute find_arithmetic(unsigned opcode, unsigned type) {
  Compute found = nullptr;
  visit_arithmetic(opcode, type,
                   [&]<class Operation, class T>(Operation, Tag<T>) { found = compute<Operation, T>; });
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
    found = components == 2 ? Moves{Mover<T, 2>::load, Mover<T, 2>::store, Mover<T, 2>::gather}
                            : Moves{Mover<T, 1>::load, Mover<T, 1>::store, Mover<T, 1>::gather};
  });
  return found;
}

void positions(std::int64_t* lanes, const Block& block) {
  for_each_element(block, [=](std::int64_t lane, std::int64_t offset) { lanes[lane] = offset; });
}

template <class T>
void fill_with(char* lanes, const void* value, int count) {
  const T item = *static_cast<const typename Lane<T>::Type*>(value);
  for (int lane = 0; lane < count; ++lane) lanes_of<T>(lanes)[lane] = item;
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
    for (int lane = 0; lane < chunk_lanes; ++lane) signs |= index[lane] | (extent[lane] - 1 - index[lane]);
  }
  return signs >> 63U == 0;
}

}  // namespace

constinit const Kernels TRINE_KERNELS{find_arithmetic, find_cast, find_select,  find_fma, find_add_cast,
                                      find_absorb,     find_fold, find_call,    improved, find_moves,
                                      positions,       fill,      all_in_range, stream,   fence};

}  // namespace trine::openmp
