#include "io/npy.hpp"

#include <algorithm>

#include <trine/io.hpp>

#include "array/state.hpp"
#include "array/transfer.hpp"
#include "io/files.hpp"
#include "io/npy_header.hpp"

namespace trine {

using namespace detail;

Array detail::read_npy(ByteSource& source, Device device) {
  const NpyHeader header = read_npy_header(source);
  const std::size_t rank = header.shape.size();
  Array array =
      make_stored(header.shape, header.column_major ? column_major_order(rank) : row_major_order(rank),
                  header.dtype, Access::state(device), "load");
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
  sink(format_npy_header(array.dtype(), array.shape()));
  download_in_pieces(array, [&](char* bytes, std::int64_t count) {
    sink({bytes, static_cast<std::size_t>(count)});
  });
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

void save(const std::string& path, const Array& array) {
  naming_the_file("save", path, [&] {
    replace_file(path, [&](const support::File& file) {
      write_npy(array, [&](std::string_view bytes) { file.write(bytes.data(), bytes.size()); });
    });
  });
}

}  // namespace trine
