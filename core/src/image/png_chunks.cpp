#include "image/png_chunks.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <cstring>
#include <optional>

#include <zlib.h>

#include "base/fail.hpp"

namespace trine::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t signature_bytes = 8;
/// A chunk is its data's length, its name, its data and a checksum.
constexpr std::size_t framing_bytes = 12;
constexpr std::string_view last_chunk = "\0\0\0\0IEND\xAE\x42\x60\x82"sv;
/// Damage in these does no harm. An unknown name may be what damage has left of another.
constexpr std::array unused_names{"bKGD"sv, "cHRM"sv, "gAMA"sv, "hIST"sv, "iCCP"sv, "iTXt"sv, "pHYs"sv,
                                  "sBIT"sv, "sPLT"sv, "sRGB"sv, "tEXt"sv, "tIME"sv, "zTXt"sv};

std::uint32_t big_endian(std::string_view bytes) {
  std::uint32_t value = 0;
  for (const char byte : bytes.substr(0, 4)) value = value * 256 + static_cast<unsigned char>(byte);
  return value;
}

std::string four_bytes(std::size_t value) {
  return {static_cast<char>(value >> 24U), static_cast<char>(value >> 16U), static_cast<char>(value >> 8U),
          static_cast<char>(value)};
}

std::string checksum_of(std::string_view name_and_data) {
  return four_bytes(crc32_z(0, reinterpret_cast<const Bytef*>(name_and_data.data()), name_and_data.size()));
}

struct Chunk {
  std::string_view whole;

  std::string_view name() const { return whole.substr(4, 4); }
  std::string_view data() const { return whole.substr(8, whole.size() - framing_bytes); }
  bool is_intact() const { return whole.ends_with(checksum_of(whole.substr(4, whole.size() - 8))); }
  bool is_critical() const { return (whole[4] & 0x20) == 0; }
};

/// Nothing at the end. A file that lacks only its last chunk, or a part of it, has lost no pixel.
std::optional<Chunk> take_chunk(std::string_view& rest) {
  if (last_chunk.starts_with(rest) || rest.starts_with(last_chunk.substr(0, 8))) return std::nullopt;
  const std::size_t bytes = framing_bytes + big_endian(rest);
  if (bytes > rest.size()) throw FileError("PNG: the file is truncated");
  const Chunk chunk{rest.substr(0, bytes)};
  rest.remove_prefix(bytes);
  if (!std::ranges::all_of(chunk.name(), [](unsigned char letter) { return std::isalpha(letter) != 0; }))
    throw FileError("PNG: a chunk's name is damaged");
  return chunk;
}

}  // namespace

PngChunks::PngChunks(std::string_view file) : pieces_{file.substr(0, signature_bytes)} {
  std::optional<std::string_view> alphas;
  std::size_t colours = 0;
  int colour_type = 0;
  std::size_t first_data = 0;
  for (std::string_view rest = file.substr(pieces_[0].size());
       const std::optional<Chunk> chunk = take_chunk(rest);) {
    const std::string_view name = chunk->name();
    if (std::ranges::count(unused_names, name) > 0) continue;
    // libpng checks the image's data as it goes.
    if (name != "IDAT" && !chunk->is_intact())
      fail<FileError>("PNG: the checksum of its {} chunk is wrong, so it is damaged", name);
    if (name == "IHDR" && chunk->data().size() > 9)
      colour_type = static_cast<unsigned char>(chunk->data()[9]);
    if (name == "PLTE") colours = chunk->data().size() / 3;
    if (name == "IDAT" && first_data == 0) first_data = pieces_.size();
    if (name == "tRNS") alphas = chunk->data();
    if (name == "eXIf") exif_ = chunk->data();
    if (chunk->is_critical()) pieces_.push_back(chunk->whole);
  }
  if (first_data == 0) throw FileError("PNG: the file is truncated");
  pieces_.push_back(last_chunk);
  // Some writers keep the prefix that the data has in a JPEG file.
  if (exif_.starts_with("Exif\0\0"sv)) exif_.remove_prefix(6);

  constexpr int grey = 0;
  constexpr int palette = 3;
  constexpr int has_alpha = 4;
  if (!alphas || (colour_type & has_alpha) != 0 || (colour_type == palette && alphas->empty())) return;
  // Some writers give alphas for more colours than the palette has.
  const std::size_t wanted =
      colour_type == palette ? std::min(colours, alphas->size()) : (colour_type == grey ? 2 : 6);
  if (alphas->size() < wanted) throw FileError("PNG: its tRNS chunk is too short");
  const std::string contents = "tRNS" + std::string(alphas->substr(0, wanted));
  transparency_ = four_bytes(wanted) + contents + checksum_of(contents);
  pieces_.insert(pieces_.begin() + static_cast<std::ptrdiff_t>(first_data), transparency_);
}

bool PngChunks::read(unsigned char* destination, std::size_t count) {
  while (count > 0 && next_ < pieces_.size()) {
    std::string_view& piece = pieces_[next_];
    const std::size_t taken = std::min(count, piece.size());
    std::memcpy(destination, piece.data(), taken);
    destination += taken;
    count -= taken;
    piece.remove_prefix(taken);
    if (piece.empty()) ++next_;
  }
  return count == 0;
}

}  // namespace trine::detail
