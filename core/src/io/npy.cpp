#include "io/npy.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>

#include <trine/io.hpp>

#include "array/state.hpp"
#include "array/transfer.hpp"
#include "base/shapes.hpp"
#include "io/files.hpp"
#include "io/npy_header.hpp"

namespace trine {

using namespace detail;

namespace {

Array make_room(const NpyHeader& header, ByteSource& source, Device device) try {
  const std::size_t rank = header.shape.size();
  return make_stored(header.shape, header.column_major ? column_major_order(rank) : row_major_order(rank),
                     header.dtype, Access::state(device), "load");
} catch (const MemoryError&) {
  if (source.has_known_end) throw;
  // Only reading on can tell a stream that is too large from one whose header is wrong.
  std::string piece(65536, '\0');
  for (std::int64_t left = element_count(header.shape) * itemsize(header.dtype); left > 0;
       left -= std::ssize(piece))
    source.next(piece.data(), std::min(left, std::ssize(piece)));
  throw;
}

}  // namespace

Array detail::read_npy(ByteSource& source, Device device) {
  const NpyHeader header = read_npy_header(source);
  Array array = make_room(header, source, device);
  const std::int64_t word = itemsize(component_of(header.dtype));
  upload_in_pieces(array, [&](char* bytes, std::int64_t count) {
    source.next(bytes, count);
    source.left -= count;
    for (std::int64_t i = 0; header.swapped && i < count; i += word)
      std::reverse(bytes + i, bytes + i + word);
  });
  return array;
}

void detail::write_npy(const Array& array, const ByteSink& sink) {
  // The header waits for the first elements, so that a stream gets nothing of an array that fails.
  std::string header = format_npy_header(array.dtype(), array.shape());
  download_in_pieces(array, [&](char* bytes, std::int64_t count) {
    if (!header.empty()) sink(std::exchange(header, {}));
    sink({bytes, static_cast<std::size_t>(count)});
  });
  if (!header.empty()) sink(header);
}

Array load(const std::string& path, Device device) {
  return naming_the_file("load", path, [&] {
    const support::File file = open_regular_file(path);
    std::uint64_t offset = 0;
    ByteSource source{[&](char* destination, std::int64_t bytes) {
                        read_exactly(file, destination, std::exchange(offset, offset + bytes), bytes);
                      },
                      file.status().st_size};
    return read_npy(source, device);
  });
}

Array load(std::istream& stream, Device device) {
  return naming_the_file("load", "", [&] {
    ByteSource source{
        [&](char* destination, std::int64_t bytes) { read_exactly(stream, destination, bytes); }, INT64_MAX,
        false};
    return read_npy(source, device);
  });
}

void save(const std::string& path, const Array& array) {
  naming_the_file("save", path,
                  [&] { write_file(path, [&](const Output& output) { write_npy(array, output.append); }); });
}

void save(std::ostream& stream, const Array& array) {
  naming_the_file("save", "", [&] {
    write_stream(stream, [&](const Output& output) { write_npy(array, output.append); });
  });
}

}  // namespace trine
