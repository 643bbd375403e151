#include "image/codecs.hpp"

namespace trine::detail {

int exif_orientation(std::string_view exif) {
  constexpr std::size_t orientation_tag = 0x112;
  constexpr std::size_t entry_bytes = 12;
  const bool big_endian = exif.starts_with("MM");
  if (!big_endian && !exif.starts_with("II")) return 1;
  // 0 past the end.
  const auto number_at = [&](std::size_t place, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; place + bytes <= exif.size() && i < bytes; ++i)
      value = value * 256 + static_cast<unsigned char>(exif[place + (big_endian ? i : bytes - 1 - i)]);
    return value;
  };
  const std::size_t directory = number_at(4, 4);
  for (std::size_t i = 0; i < number_at(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + i * entry_bytes;
    if (number_at(entry, 2) != orientation_tag) continue;
    const bool is_long = number_at(entry + 2, 2) == 4;
    const std::size_t orientation = number_at(entry + 8, is_long ? 4 : 2);
    return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
  }
  return 1;
}

}  // namespace trine::detail
