// Every size and offset takes its 64-bit form, so that large and small archives are written alike.
#include <array>
#include <memory>
#include <new>

#include <zlib.h>

#include "io/zip.hpp"

namespace trine::detail {
namespace {

using std::uint64_t;

constexpr uint64_t version_for_64_bits = 45;
constexpr uint64_t sizes_follow_data = 1U << 3U;
constexpr uint64_t utf8_names = 1U << 11U;
constexpr uint64_t first_day_of_1980 = 0x21;  // so that equal arrays give equal files

/// From pairs of a width in bytes and a value.
std::string record(std::initializer_list<std::pair<int, uint64_t>> fields) {
  std::string bytes;
  for (const auto& [width, value] : fields) {
    for (int i = 0; i < width; ++i) bytes.push_back(static_cast<char>(value >> (8 * i)));
  }
  return bytes;
}

/// What a member's header and its entry in the directory share.
std::string description(const ZipMember& member, uint64_t extra_bytes) {
  return record({{2, version_for_64_bits},
                 {2, member.flags},
                 {2, member.method},
                 {2, 0},
                 {2, first_day_of_1980},
                 {4, member.checksum},
                 {4, zip_in_extra_field},
                 {4, zip_in_extra_field},
                 {2, member.name.size()},
                 {2, extra_bytes}});
}

std::string header_of(const ZipMember& member) {
  const std::string extra = record({{2, 1}, {2, 16}, {8, member.bytes}, {8, member.packed_bytes}});
  return record({{4, zip_local_header}}) + description(member, extra.size()) + member.name + extra;
}

std::string entry_of(const ZipMember& member) {
  const std::string extra =
      record({{2, 1}, {2, 24}, {8, member.bytes}, {8, member.packed_bytes}, {8, member.header_offset}});
  return record({{4, zip_directory_entry}, {2, version_for_64_bits}}) + description(member, extra.size()) +
         record({{2, 0}, {2, 0}, {2, 0}, {4, 0}, {4, zip_in_extra_field}}) + member.name + extra;
}

}  // namespace

void ZipWriter::append(std::string_view bytes) {
  output_.append(bytes);
  bytes_ += bytes.size();
}

void ZipWriter::add(const std::string& name, bool deflates,
                    const std::function<void(const ByteSink&)>& produce) {
  ZipMember member{.name = name,
                   .flags = utf8_names | (output_.rewrite ? 0 : sizes_follow_data),
                   .method = deflates ? zip_deflated : zip_stored,
                   .header_offset = bytes_};
  append(header_of(member));
  const uint64_t start = bytes_;
  z_stream stream{};
  if (deflates &&
      deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ends_the_stream(deflates ? &stream : nullptr,
                                                                      deflateEnd);
  const auto pack = [&](std::string_view bytes, int flush) {
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream.avail_in = bytes.size();
    std::array<char, 16384> piece{};
    do {
      stream.next_out = reinterpret_cast<Bytef*>(piece.data());
      stream.avail_out = piece.size();
      deflate(&stream, flush);
      append({piece.data(), piece.size() - stream.avail_out});
    } while (stream.avail_out == 0);
  };
  produce([&](std::string_view bytes) {
    member.bytes += bytes.size();
    member.checksum = crc32_z(member.checksum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    deflates ? pack(bytes, Z_NO_FLUSH) : append(bytes);
  });
  if (deflates) pack({}, Z_FINISH);
  member.packed_bytes = bytes_ - start;
  if (output_.rewrite) {
    output_.rewrite(member.header_offset, header_of(member));
  } else {
    append(record(
        {{4, zip_data_descriptor}, {4, member.checksum}, {8, member.packed_bytes}, {8, member.bytes}}));
  }
  members_.push_back(std::move(member));
}

void ZipWriter::finish() {
  const uint64_t start = bytes_;
  for (const ZipMember& member : members_) append(entry_of(member));
  const uint64_t end = bytes_;
  const uint64_t count = members_.size();
  // NumPy knows an archive by its first record, which for an empty one must be the plain end.
  if (count > 0) {
    append(record({{4, zip_end_64},
                   {8, 44},
                   {2, version_for_64_bits},
                   {2, version_for_64_bits},
                   {8, 0},
                   {8, count},
                   {8, count},
                   {8, end - start},
                   {8, start}}));
    append(record({{4, zip_locator_64}, {4, 0}, {8, end}, {4, 1}}));
  }
  const uint64_t elsewhere = count > 0 ? UINT64_MAX : 0;
  append(record({{4, zip_end}, {4, 0}, {4, elsewhere}, {8, elsewhere}, {2, 0}}));
}

}  // namespace trine::detail
