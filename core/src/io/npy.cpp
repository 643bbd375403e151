#include <algorithm>

#include <unistd.h>
#include <trine/io.hpp>

#include "array/state.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "io/files.hpp"
#include "io/npy_header.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t longest_header = 65535;
constexpr std::size_t header_alignment = 64;

void read_exactly(const support::File& file, char* destination, std::size_t bytes, std::string_view part) {
  if (file.read(destination, bytes) != bytes) fail<FileError>("the file is truncated inside its {}", part);
}

std::string read_header_bytes(const support::File& file, std::size_t bytes) {
  std::string text(bytes, '\0');
  read_exactly(file, text.data(), bytes, "header");
  return text;
}

NpyHeader read_header(const support::File& file) {
  std::string start(magic.size(), '\0');
  start.resize(file.read(start.data(), start.size()));
  if (start.starts_with("PK")) throw FileError("this is a zip archive, such as .npz, and not a .npy file");
  if (!magic.starts_with(start)) throw FileError("this is not a .npy file");
  const std::string version = read_header_bytes(file, 2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    fail<FileError>("format version {}.{} is not supported", int{version[0]}, int{version[1]});
  }
  const std::string little_endian = read_header_bytes(file, version[0] == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t i = little_endian.size(); i-- > 0;)
    length = length * 256 + static_cast<unsigned char>(little_endian[i]);
  if (length > longest_header)
    fail<FileError>("a header of {} bytes is over the limit of {}", length, longest_header);
  return parse_npy_header(read_header_bytes(file, length));
}

Array read_array(const support::File& file, Device device) {
  const NpyHeader header = read_header(file);
  const std::int64_t needed = checked_bytes(header.shape, itemsize(header.dtype), "the header");
  const std::int64_t present = file.status().st_size - lseek(file.descriptor(), 0, SEEK_CUR);
  if (present < needed) {
    fail<FileError>("the file is truncated: shape {} of {} needs {} bytes, and {} are there",
                    to_string(header.shape), name(header.dtype), needed, present);
  }
  const std::size_t rank = header.shape.size();
  Array array =
      make_stored(header.shape, header.column_major ? column_major_order(rank) : row_major_order(rank),
                  header.dtype, Access::state(device), "load");
  const std::int64_t word = itemsize(component_of(header.dtype));
  upload_in_pieces(array, [&](char* bytes, std::int64_t count) {
    read_exactly(file, bytes, static_cast<std::size_t>(count), "data");
    for (std::int64_t i = 0; header.swapped && i < count; i += word)
      std::reverse(bytes + i, bytes + i + word);
  });
  return array;
}

void write_array(const support::File& file, const Array& array) {
  std::string header = format_npy_header(array.dtype(), array.shape());
  const std::size_t unpadded = magic.size() + 4 + header.size() + 1;
  header.append((header_alignment - unpadded % header_alignment) % header_alignment, ' ').push_back('\n');
  const std::string version_and_length{1, 0, static_cast<char>(header.size() % 256),
                                       static_cast<char>(header.size() / 256)};
  header.insert(0, std::string(magic) + version_and_length);
  file.write(header.data(), header.size());
  download_in_pieces(
      array, [&](char* bytes, std::int64_t count) { file.write(bytes, static_cast<std::size_t>(count)); });
}

}  // namespace

Array load(const std::string& path, Device device) {
  return naming_the_file("load", path, [&] { return read_array(open_regular_file(path), device); });
}

void save(const std::string& path, const Array& array) {
  naming_the_file("save", path,
                  [&] { replace_file(path, [&](const support::File& file) { write_array(file, array); }); });
}

}  // namespace trine
