#include <algorithm>
#include <array>
#include <new>

#include <zlib.h>

#include "base/fail.hpp"
#include "io/files.hpp"
#include "io/zip.hpp"

namespace trine::detail {
namespace {

using std::uint64_t;

constexpr uint64_t longest_directory = uint64_t{64} << 20;
constexpr uint64_t end_bytes = 22;
constexpr uint64_t wide_end_bytes = 56;
constexpr uint64_t locator_bytes = 20;
constexpr uint64_t piece_bytes = 65536;

[[noreturn]] void damaged(std::string_view part) {
  fail<FileError>("the archive is truncated or damaged in {}", part);
}

/// Takes the fields of a record from its front.
class Fields {
 public:
  Fields(std::string_view bytes, const char* part) : rest_(bytes), part_(part) {}

  std::size_t size() const { return rest_.size(); }
  std::string_view take(std::size_t count) {
    if (count > rest_.size()) damaged(part_);
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }
  uint64_t number(std::size_t bytes) { return little_endian(take(bytes)); }
  void expect(uint64_t signature) {
    if (number(4) != signature) damaged(part_);
  }

 private:
  std::string_view rest_;
  const char* part_;
};

ZipMember read_entry(Fields& directory) {
  ZipMember member;
  directory.expect(zip_directory_entry);
  directory.take(4);  // versions
  member.flags = directory.number(2);
  member.method = directory.number(2);
  directory.take(4);  // the time
  member.checksum = directory.number(4);
  member.packed_bytes = directory.number(4);
  member.bytes = directory.number(4);
  const std::array lengths{directory.number(2), directory.number(2), directory.number(2)};
  directory.take(8);  // the disk, and attributes
  member.header_offset = directory.number(4);
  member.name = directory.take(lengths[0]);
  // Some writers pad the extra fields with a few bytes.
  for (Fields extras(directory.take(lengths[1]), "its directory"); extras.size() >= 4;) {
    const bool has_wide_sizes = extras.number(2) == 1;
    Fields extra(extras.take(extras.number(2)), "its directory");
    for (uint64_t* size : {&member.bytes, &member.packed_bytes, &member.header_offset}) {
      if (has_wide_sizes && *size == zip_in_extra_field) *size = extra.number(8);
    }
  }
  directory.take(lengths[2]);  // a comment
  return member;
}

/// Gives a deflated member's bytes.
class Inflater {
 public:
  explicit Inflater(ByteSource packed) : packed_(std::move(packed)) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  void read(char* destination, std::int64_t bytes) {
    stream_.next_out = reinterpret_cast<Bytef*>(destination);
    stream_.avail_out = static_cast<uInt>(bytes);
    while (stream_.avail_out > 0) {
      if (stream_.avail_in == 0 && packed_.left > 0) {
        stream_.avail_in = std::min<uint64_t>(packed_.left, piece_bytes);
        stream_.next_in = reinterpret_cast<Bytef*>(piece_.data());
        packed_.next(piece_.data(), stream_.avail_in);
        packed_.left -= stream_.avail_in;
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (status != Z_OK && (status != Z_STREAM_END || stream_.avail_out > 0)) damaged("its compressed data");
    }
  }

 private:
  ByteSource packed_;
  std::vector<char> piece_ = std::vector<char>(piece_bytes);
  z_stream stream_{};
};

}  // namespace

ZipReader::ZipReader(ReadAt read_at, uint64_t bytes) : read_at_(std::move(read_at)), bytes_(bytes) {
  const auto [entries, count, shift] = directory();
  uint64_t unclaimed = bytes;
  for (Fields fields(entries, "its directory"); fields.size() > 0;) {
    ZipMember& member = members_.emplace_back(read_entry(fields));
    member.header_offset += shift;
    if (member.name.ends_with('/') && member.bytes > 0) damaged("a member's name");
    // Members that share their bytes could expand without limit.
    if (member.packed_bytes > unclaimed) throw FileError("its members claim more bytes than the archive has");
    unclaimed -= member.packed_bytes;
  }
  // The directory has no checksum, and a wrong length in it could hide members. Some writers let the count
  // wrap around, and some stop it at the most that fits.
  const bool is_capped = count == UINT16_MAX && members_.size() > count;
  if (static_cast<std::uint16_t>(members_.size() - count) != 0 && !is_capped) damaged("its directory");
}

std::string ZipReader::bytes_at(uint64_t offset, uint64_t count) const {
  if (offset > bytes_ || count > bytes_ - offset) damaged("an offset");
  std::string bytes(count, '\0');
  read_at_(bytes.data(), offset, count);
  return bytes;
}

ZipReader::Directory ZipReader::directory() const {
  // The last record may be followed by a comment of up to 65,535 bytes.
  const uint64_t tail_bytes = std::min(bytes_, locator_bytes + end_bytes + 65535);
  const std::string tail = bytes_at(bytes_ - tail_bytes, tail_bytes);
  const std::size_t place =
      tail.size() < end_bytes ? std::string::npos : tail.rfind("PK\5\6", tail.size() - end_bytes);
  if (place == std::string::npos) throw FileError("this is not a .npz archive, or it is truncated");
  uint64_t end = bytes_ - tail_bytes + place;
  uint64_t count = little_endian(tail.substr(place + 10, 2));
  uint64_t size = little_endian(tail.substr(place + 12, 4));
  uint64_t offset = little_endian(tail.substr(place + 16, 4));
  if (place >= locator_bytes && little_endian(tail.substr(place - locator_bytes, 4)) == zip_locator_64) {
    end -= locator_bytes + wide_end_bytes;
    const std::string wide_end = bytes_at(end, wide_end_bytes);
    Fields fields(wide_end, "its end");
    fields.expect(zip_end_64);
    fields.take(28);  // its length, versions, disks and this disk's count
    count = fields.number(8);
    size = fields.number(8);
    offset = fields.number(8);
  }
  if (size > longest_directory)
    fail<FileError>("a directory of {} bytes is over the limit of {}", size, longest_directory);
  if (size > end || offset > end - size) damaged("an offset");
  return {bytes_at(end - size, size), count, end - size - offset};
}

void ZipReader::read(const ZipMember& member, const std::function<void(ByteSource&)>& use) const {
  if ((member.flags & 1U) != 0) throw FileError("it is encrypted");
  if (member.method != zip_stored && member.method != zip_deflated)
    fail<FileError>("compression method {} is not supported; only deflate is", member.method);
  if (member.bytes > member.packed_bytes * (member.method == zip_stored ? 1 : most_inflation))
    fail<FileError>("it claims {} bytes, which its {} cannot hold", member.bytes, member.packed_bytes);
  const std::string header = bytes_at(member.header_offset, 30);
  Fields(header, "a member's header").expect(zip_local_header);
  if (bytes_at(member.header_offset + header.size(), little_endian(header.substr(26, 2))) != member.name)
    damaged("a member's name");
  uint64_t offset = member.header_offset + header.size() + little_endian(header.substr(26, 2)) +
                    little_endian(header.substr(28, 2));
  if (offset + member.packed_bytes > bytes_) damaged("its data");

  const ByteSource packed{[&](char* destination, std::int64_t count) {
                            read_at_(destination, std::exchange(offset, offset + count), count);
                          },
                          static_cast<std::int64_t>(member.packed_bytes)};
  Inflater inflater(packed);
  uint64_t checksum = 0;
  ByteSource source{[&](char* destination, std::int64_t count) {
                      member.method == zip_stored ? packed.next(destination, count)
                                                  : inflater.read(destination, count);
                      checksum = crc32_z(checksum, reinterpret_cast<Bytef*>(destination), count);
                    },
                    static_cast<std::int64_t>(member.bytes)};
  use(source);
  for (std::array<char, 4096> unused{}; source.left > 0; source.left -= std::ssize(unused))
    source.next(unused.data(), std::min<std::int64_t>(source.left, unused.size()));
  if (checksum != member.checksum) throw FileError("its checksum is wrong, so it is damaged");
}

}  // namespace trine::detail
