// Where the readers and writers of a format get and put their bytes.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace trine::detail {

struct ByteSource {
  /// Gives the next bytes. It is never asked for more than are left, and throws if it cannot give them.
  std::function<void(char* destination, std::int64_t bytes)> next;
  std::int64_t left;
  bool has_known_end = true;  ///< Otherwise `left` is only a limit.
};

using ByteSink = std::function<void(std::string_view bytes)>;

struct Output {
  ByteSink append;
  /// Changes bytes that were appended earlier. It is empty for a pipe or a stream.
  std::function<void(std::uint64_t offset, std::string_view bytes)> rewrite = nullptr;
};

inline std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) value = value * 256 + static_cast<unsigned char>(bytes[i]);
  return value;
}

}  // namespace trine::detail
