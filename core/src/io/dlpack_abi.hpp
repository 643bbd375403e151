// The layout of DLPack 1.x. Distributions' headers are too old to have its versioned tensor.
#pragma once

#include <cstdint>

#include <trine/sharing.hpp>

namespace trine::detail {

struct DLPackType {
  std::uint8_t code;
  std::uint8_t bits;
  std::uint16_t lanes;
  friend bool operator==(DLPackType, DLPackType) = default;
};

struct DLPackTensor {
  void* data;
  DLPackDevice device;
  std::int32_t rank;
  DLPackType type;
  std::int64_t* shape;
  std::int64_t* strides;  ///< In elements; null means row-major.
  std::uint64_t byte_offset;
};

struct LegacyTensor {
  DLPackTensor tensor;
  void* context;
  void (*deleter)(LegacyTensor*);
};

struct VersionedTensor {
  static constexpr std::uint64_t read_only = 1;
  static constexpr std::uint64_t is_copy = 2;

  std::uint32_t major = 1;
  std::uint32_t minor = 0;
  void* context;
  void (*deleter)(VersionedTensor*);
  std::uint64_t flags;
  DLPackTensor tensor;
};

}  // namespace trine::detail
