// As much of the zip format as .npz files use: stored and deflated members, and 64-bit sizes.
#pragma once

#include <string>
#include <vector>

#include "io/bytes.hpp"

namespace trine::detail {

struct ZipMember {
  std::string name;
  std::uint64_t flags = 0, method = 0, checksum = 0;
  std::uint64_t packed_bytes = 0, bytes = 0;
  std::uint64_t header_offset = 0;
};

/// Throws FileError with the bare reason. Several threads may read at once.
class ZipReader {
 public:
  /// It is asked only for bytes inside the archive.
  using ReadAt = std::function<void(char* destination, std::uint64_t offset, std::uint64_t bytes)>;

  ZipReader(ReadAt read_at, std::uint64_t bytes);

  const std::vector<ZipMember>& members() const { return members_; }
  /// Lets `use` read the member, and then verifies its checksum.
  void read(const ZipMember& member, const std::function<void(ByteSource&)>& use) const;

 private:
  std::string bytes_at(std::uint64_t offset, std::uint64_t count) const;
  struct Directory {
    std::string entries;
    std::uint64_t count;
    std::uint64_t shift;  ///< The bytes before the archive, which its offsets do not count.
  };
  Directory directory() const;

  ReadAt read_at_;
  std::uint64_t bytes_;
  std::vector<ZipMember> members_;
};

class ZipWriter {
 public:
  explicit ZipWriter(const Output& output) : output_(output) {}

  void add(const std::string& name, bool deflates, const std::function<void(const ByteSink&)>& produce);
  void finish();

 private:
  void append(std::string_view bytes);

  const Output& output_;
  std::uint64_t bytes_ = 0;
  std::vector<ZipMember> members_;
};

enum : std::uint32_t {
  zip_local_header = 0x04034B50,
  zip_directory_entry = 0x02014B50,
  zip_data_descriptor = 0x08074B50,
  zip_end = 0x06054B50,
  zip_end_64 = 0x06064B50,
  zip_locator_64 = 0x07064B50,
  zip_in_extra_field = 0xFFFFFFFF,  ///< In place of a size or an offset.
  zip_stored = 0,
  zip_deflated = 8,
};

}  // namespace trine::detail
