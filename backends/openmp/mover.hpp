// Moves elements between arrays and the lanes of a tile. Like kernels.cpp, which includes it, this is
// compiled once for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/openmp/kernels.hpp"
#include "backends/openmp/simd.hpp"
#include "backends/openmp/transposer.hpp"

namespace trine::openmp {
namespace {

/// The bytes of a lane are written as one type and read as another.
template <class T>
struct Lane {
  using Type __attribute__((may_alias)) = T;
};

template <class T>
auto* lanes_of(char* data) {
  return reinterpret_cast<typename Lane<T>::Type*>(data);
}

template <std::size_t bytes>
struct Width {};

template <class T, std::size_t bytes, class Move>
__attribute__((always_inline)) inline void for_each_half(int rows, std::size_t total, Move move) {
  if ((total & bytes) != 0) {
    for (int row = 0; row < rows; ++row) move(Width<bytes>{}, row, total & ~(2 * bytes - 1));
  }
  if constexpr (bytes > sizeof(T)) for_each_half<T, bytes / 2>(rows, total, move);
}

/// Calls `move(Width<bytes>{}, row, first byte)` for the whole vectors of each row, and then for ever smaller
/// halves at their ends. On short rows, that is far quicker than a vectorised loop or a call of memcpy.
template <class T, class Move>
__attribute__((always_inline)) inline void for_each_vector(int rows, int length, Move move) {
  const std::size_t total = static_cast<std::size_t>(length) * sizeof(T);
  for (int row = 0; row < rows && total >= vector_bytes; ++row) {
    for (std::size_t at = 0; at + vector_bytes <= total; at += vector_bytes)
      move(Width<vector_bytes>{}, row, at);
  }
  if (total % vector_bytes != 0) for_each_half<T, vector_bytes / 2>(rows, total, move);
}

template <class Void>
struct Rows {
  Void* first;
  std::int64_t stride;  ///< In elements.
};

template <class T>
__attribute__((always_inline)) inline void copy_rows(Rows<void> to, Rows<const void> from, int rows,
                                                     int length) {
  for_each_vector<T>(rows, length, [=]<std::size_t bytes>(Width<bytes>, int row, std::size_t at) {
    using Items [[gnu::vector_size(bytes)]] = T;
    const std::size_t column = at / sizeof(T);
    Items items;
    __builtin_memcpy(&items, static_cast<const T*>(from.first) + row * from.stride + column, bytes);
    __builtin_memcpy(static_cast<T*>(to.first) + row * to.stride + column, &items, bytes);
  });
}

/// Fills each row with the first element of its row of `from`. T is an integer.
template <class T>
__attribute__((always_inline)) inline void fill_rows(Rows<void> to, Rows<const void> from, int rows,
                                                     int length) {
  for_each_vector<T>(rows, length, [=]<std::size_t bytes>(Width<bytes>, int row, std::size_t at) {
    using Items [[gnu::vector_size(bytes)]] = T;
    const std::size_t column = at / sizeof(T);
    T item;
    __builtin_memcpy(&item, static_cast<const T*>(from.first) + row * from.stride, sizeof item);
    const Items items = item + Items{};
    __builtin_memcpy(static_cast<T*>(to.first) + row * to.stride + column, &items, bytes);
  });
}

template <std::int64_t stride>
struct Stride {
  constexpr std::int64_t operator()() const { return stride; }
};

/// Calls `move(lane, offset)` over the block, with these strides, which vectorise well, as constants.
template <std::int64_t... strides, class Move>
__attribute__((always_inline)) inline void for_each_element(const Block& given, Move move) {
  // It is copied so that stores cannot change it; by members, since a wide load would wait for the caller's
  // stores.
  const Block block{given.lane, given.rows, given.length, given.offset, given.row_stride, given.stride};
  const auto with_stride = [&](auto stride) {
    for (int row = 0; row < block.rows; ++row) {
      const std::int64_t lane = block.lane + row * block.length;
      const std::int64_t offset = block.offset + row * block.row_stride;
#pragma omp simd
      for (std::int64_t i = 0; i < block.length; ++i) move(lane + i, offset + i * stride());
    }
  };
  if (((block.stride == strides && (with_stride(Stride<strides>{}), true)) || ...)) return;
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

/// Whether each of so many offsets is one more than the last.
template <std::int64_t count>
__attribute__((always_inline)) inline bool is_run(const std::int64_t* offsets) {
  if (offsets[count - 1] - offsets[0] != count - 1) return false;
  std::int64_t differences = 0;
#pragma omp simd reduction(| : differences)
  for (std::int64_t i = 0; i < count; ++i) differences |= (offsets[i] - i) ^ offsets[0];
  return differences == 0;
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
      const Rows<void> to{lanes_of<T>(lanes.first) + block.lane, block.length};
      const Rows<const void> from{static_cast<const T*>(data) + block.offset, block.row_stride};
      if (block.stride == 1) return copy_rows<T>(to, from, block.rows, block.length);
      if (block.stride == 0) return fill_rows<T>(to, from, block.rows, block.length);
    }
    load_elements(lanes, data, block);
  }

  // These two are kept apart, so that a short row does not pay for saving their many registers.
  __attribute__((noinline)) static void load_elements(Parts lanes, const void* data, const Block& block) {
    const auto move = [=](std::int64_t lane, std::int64_t offset) { read(lanes, lane, data, offset); };
    if constexpr (components == 1) {
      if (Transposer<T>::suits(block)) return Transposer<T>::load(lanes.first, data, block);
      for_each_element<-1, 2, 3, 4>(block, move);
    } else {
      for_each_element<1, 0>(block, move);
    }
  }

  __attribute__((noinline)) static void store_elements(Parts lanes, void* data, const Block& block) {
    for_each_element<components == 1 ? -1 : 1>(block, [=](std::int64_t lane, std::int64_t offset) {
      Item* element = static_cast<Item*>(data) + offset * components;
      element[0] = lanes_of<T>(lanes.first)[lane];
      if constexpr (components == 2) element[1] = lanes_of<T>(lanes.second)[lane];
    });
  }

  static void store(Parts lanes, void* data, const Block& block) {
    if (components == 2 || (block.stride != 1 && block.length > 1)) return store_elements(lanes, data, block);
    copy_rows<T>({static_cast<T*>(data) + block.offset, block.row_stride},
                 {lanes_of<T>(lanes.first) + block.lane, block.length}, block.rows, block.length);
  }

  static void store_where(const char* mask, const char* lanes, void* data, const Block& block) {
    const std::int64_t length = block.length;
    const std::int64_t stride = block.stride;
    for (std::int64_t row = 0; row < block.rows; ++row) {
      const std::int64_t lane = block.lane + row * length;
      const Item* values = reinterpret_cast<const Item*>(lanes) + lane;
      Item* elements = static_cast<Item*>(data) + block.offset + row * block.row_stride;
      std::int64_t i = 0;
      if constexpr (has_masked_stores<sizeof(T)>) {
        for (; stride == 1 && i + Simd<T>::lanes <= length; i += Simd<T>::lanes)
          store_picked<sizeof(T)>(elements + i, values + i, mask + lane + i);
      }
      // A branch on each lane of a mask would often be mispredicted.
      Item unpicked;
      for (; i < length; ++i) {
        Item* const places[] = {&unpicked, elements + i * stride};
        *places[mask[lane + i] & 1] = values[i];
      }
    }
  }

  static void gather(Parts lanes, const void* data, const std::int64_t* offsets, int count) {
    constexpr std::int64_t group = 16;
    std::int64_t lane = 0;
    for (; lane + group <= count; lane += group) {
      // The positions of a mask or of whole rows come in runs, which can be read as vectors.
      if (const std::int64_t first = offsets[lane]; is_run<group>(offsets + lane)) {
#pragma omp simd
        for (std::int64_t i = 0; i < group; ++i) read(lanes, lane + i, data, first + i);
      } else {
#pragma GCC unroll 16
        for (std::int64_t i = 0; i < group; ++i) read(lanes, lane + i, data, offsets[lane + i]);
      }
    }
    for (; lane < count; ++lane) read(lanes, lane, data, offsets[lane]);
  }
};

}  // namespace
}  // namespace trine::openmp
