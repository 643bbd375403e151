// Between files and arrays, whatever the format.
#include "io/files.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <future>

#include <trine/creation.hpp>
#include <trine/image.hpp>
#include <trine/manipulation.hpp>
#include <trine/runtime.hpp>

#include "image/codecs.hpp"
#include "image/layout.hpp"
#include "runtime/affinity.hpp"
#include "support/text.hpp"

namespace trine::image {

using namespace detail;

namespace {

Pixels decode(const std::string& path, std::int64_t max_pixels) try {
  return naming_the_file("read", path, [&] {
    const support::File file = open_regular_file(path);
    // The rest is read only if this looks like an image.
    std::string start(3, '\0');
    start.resize(file.read(start.data(), start.size()));
    if (start == "\x89PN") return decode_png(start + file.read_rest(), max_pixels);
    if (start == "\xFF\xD8\xFF") return decode_jpeg(start + file.read_rest(), max_pixels);
    throw FileError(start.empty() ? "the file is empty" : "this is neither a PNG nor a JPEG file");
  });
} catch (const std::bad_alloc&) {
  fail<MemoryError>("read: {}: the host has no room to decode it", path);
} catch (const BackendError& reason) {
  fail<BackendError>("read: {}: {}", path, reason.what());
}

Array to_array(const Pixels& pixels, const ReadOptions& options) {
  Shape shape{pixels.height, pixels.width};
  if (pixels.channels > 1) shape.push_back(pixels.channels);
  Array image =
      from_host(pixels.bytes.get(), shape, pixels.dtype, options.device ? *options.device : default_device());
  if (!options.upright || pixels.orientation == 1) return image;
  // Orientations 5 to 8 are 1 to 4 of the transposed image.
  if (pixels.orientation > 4) image = swapaxes(std::move(image), 0, 1);
  const int flips = (pixels.orientation - 1) % 4;
  if (flips == 1 || flips == 2) image = flip(std::move(image), 1);
  if (flips >= 2) image = flip(std::move(image), 0);
  return copy(std::move(image));
}

std::size_t usable_threads() {
  const trine_team& team = begin_team();
  const std::int64_t wanted = team.requested > 0
                                  ? team.requested
                                  : support::parse_integer(support::setting("OMP_NUM_THREADS")).value_or(0);
  return std::min<std::int64_t>({team.cpus, team.quota, wanted > 0 ? wanted : team.cpus});
}

/// Whether it is JPEG, and not PNG.
bool names_jpeg(const std::string& path) {
  std::string suffix = path.substr(std::min(path.rfind('.'), path.size()));
  std::ranges::transform(suffix, suffix.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (suffix != ".png" && suffix != ".jpg" && suffix != ".jpeg")
    fail<ValueError>("write: {}: the name must end in .png, .jpg or .jpeg", path);
  return suffix != ".png";
}

}  // namespace

Array read(const std::string& path, const ReadOptions& options) {
  return to_array(decode(path, options.max_pixels), options);
}

std::vector<ReadResult> read_many(const std::vector<std::string>& paths, const ReadOptions& options) {
  std::vector<std::optional<Pixels>> decoded(paths.size());
  std::vector<ReadResult> results(paths.size());
  std::atomic<std::size_t> next{0};
  const auto take_files = [&] {
    for (std::size_t i = next++; i < paths.size(); i = next++) {
      try {
        decoded[i] = decode(paths[i], options.max_pixels);
      } catch (const Error& error) {
        results[i].error = error.what();
      }
    }
  };
  const std::size_t threads = usable_threads();
  std::vector<std::future<void>> helpers;
  // With this policy, a thread that cannot be started is no error.
  while (helpers.size() + 1 < std::min(threads, paths.size())) helpers.push_back(std::async(take_files));
  take_files();
  for (std::future<void>& helper : helpers) helper.get();
  // The device and the stream are the caller's.
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (const std::optional<Pixels> pixels = std::exchange(decoded[i], std::nullopt))
      results[i].image = to_array(*pixels, options);
  }
  return results;
}

void write(const std::string& path, const Array& image, WriteOptions options) {
  const bool is_jpeg = names_jpeg(path);
  const char* format = is_jpeg ? "JPEG" : "PNG";
  const Shape& shape = image.shape();
  if (height_axis(image, "write") != 0 || std::max(shape[0], shape[1]) > INT32_MAX)
    fail<ShapeError>("write: {}: shape {} is not that of one image", path, to_string(shape));
  const std::int64_t channels = shape.size() == 3 ? shape[2] : 1;
  if (is_jpeg ? channels != 1 && channels != 3 : channels > 4)
    fail<ShapeError>("write: {}: {} holds {} channels, not {}", path, format, is_jpeg ? "1 or 3" : "1 to 4",
                     channels);
  if (image.dtype() != uint8 && (is_jpeg || image.dtype() != uint16))
    fail<TypeError>("write: {}: {} holds {}, not {}", path, format, is_jpeg ? "uint8" : "uint8 or uint16",
                    name(image.dtype()));
  if (options.quality < 1 || options.quality > 100)
    fail<ValueError>("write: {}: the quality must be from 1 to 100, not {}", path, options.quality);

  const Pixels pixels(shape[0], shape[1], static_cast<int>(channels), image.dtype());
  image.copy_to_host(pixels.bytes.get(), image.size(), image.dtype());
  naming_the_file("write", path, [&] {
    const std::string bytes = is_jpeg ? encode_jpeg(pixels, options) : encode_png(pixels, options);
    replace_file(path, [&](const support::File& file) { file.write(bytes.data(), bytes.size()); });
  });
}

}  // namespace trine::image
