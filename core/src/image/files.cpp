// Between files and arrays, whatever the format.
#include "io/files.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <functional>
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

bool is_png(std::string_view contents) { return contents.starts_with("\x89PN"); }
bool is_jpeg(std::string_view contents) { return contents.starts_with("\xFF\xD8\xFF"); }

/// What a message starts with.
std::string heading(const char* operation, const std::string& path) {
  return path.empty() ? operation : fmt::format("{}: {}", operation, path);
}

/// `contents()` gives the bytes of the file at `path`, which is empty if they are in memory.
template <class Contents>
Pixels pixels_of(const std::string& path, const Contents& contents, std::int64_t max_pixels) try {
  return naming_the_file("read", path, [&] {
    const auto bytes = contents();
    if (is_png(bytes)) return decode_png(bytes, max_pixels);
    if (is_jpeg(bytes)) return decode_jpeg(bytes, max_pixels);
    throw FileError(bytes.empty() ? "the file is empty" : "this is neither a PNG nor a JPEG file");
  });
} catch (const std::bad_alloc&) {
  fail<MemoryError>("{}: the host has no room to decode it", heading("read", path));
} catch (const BackendError& reason) {
  fail<BackendError>("{}: {}", heading("read", path), reason.what());
}

Pixels pixels_in_file(const std::string& path, std::int64_t max_pixels) {
  const auto contents = [&] {
    const support::File file = open_regular_file(path);
    // The rest is read only if this looks like an image.
    std::string start(3, '\0');
    start.resize(file.read(start.data(), start.size()));
    return is_png(start) || is_jpeg(start) ? start + file.read_rest() : start;
  };
  return pixels_of(path, contents, max_pixels);
}

Pixels pixels_in_memory(std::string_view contents, std::int64_t max_pixels) {
  return pixels_of(
      "", [&] { return contents; }, max_pixels);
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

std::vector<ReadResult> decode_in_parallel(std::size_t count,
                                           const std::function<Pixels(std::size_t)>& pixels_at,
                                           const ReadOptions& options) {
  std::vector<std::optional<Pixels>> decoded(count);
  std::vector<ReadResult> results(count);
  std::atomic<std::size_t> next{0};
  const auto take_files = [&] {
    for (std::size_t i = next++; i < count; i = next++) {
      try {
        decoded[i] = pixels_at(i);
      } catch (const FileError& error) {
        results[i].error = {{error.what()}, error.code()};
      } catch (const Error& error) {
        results[i].error = {{error.what()}, {}};
      }
    }
  };
  const std::size_t threads = usable_threads();
  std::vector<std::future<void>> helpers;
  // With this policy, a thread that cannot be started is no error.
  while (helpers.size() + 1 < std::min(threads, count)) helpers.push_back(std::async(take_files));
  take_files();
  for (std::future<void>& helper : helpers) helper.get();
  // The device and the stream are the caller's.
  for (std::size_t i = 0; i < count; ++i) {
    if (const std::optional<Pixels> pixels = std::exchange(decoded[i], std::nullopt))
      results[i].image = to_array(*pixels, options);
  }
  return results;
}

Format format_named_by(const std::string& path) {
  std::string suffix = path.substr(std::min(path.rfind('.'), path.size()));
  std::ranges::transform(suffix, suffix.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (suffix != ".png" && suffix != ".jpg" && suffix != ".jpeg")
    fail<ValueError>("write: {}: the name must end in .png, .jpg or .jpeg", path);
  return suffix == ".png" ? Format::png : Format::jpeg;
}

std::string contents_for(const std::string& path, const Array& image, Format format,
                         const WriteOptions& options) {
  const bool as_jpeg = format == Format::jpeg;
  const std::string start = heading("write", path);
  const char* kind = as_jpeg ? "JPEG" : "PNG";
  const Shape& shape = image.shape();
  if (height_axis(image, "write") != 0 || std::max(shape[0], shape[1]) > INT32_MAX)
    fail<ShapeError>("{}: shape {} is not that of one image", start, to_string(shape));
  const std::int64_t channels = shape.size() == 3 ? shape[2] : 1;
  if (as_jpeg ? channels != 1 && channels != 3 : channels > 4)
    fail<ShapeError>("{}: {} holds {} channels, not {}", start, kind, as_jpeg ? "1 or 3" : "1 to 4",
                     channels);
  if (image.dtype() != uint8 && (as_jpeg || image.dtype() != uint16))
    fail<TypeError>("{}: {} holds {}, not {}", start, kind, as_jpeg ? "uint8" : "uint8 or uint16",
                    name(image.dtype()));
  if (options.quality < 1 || options.quality > 100)
    fail<ValueError>("{}: the quality must be from 1 to 100, not {}", start, options.quality);

  const Pixels pixels(shape[0], shape[1], static_cast<int>(channels), image.dtype());
  image.copy_to_host(pixels.bytes.get(), image.size(), image.dtype());
  return naming_the_file(
      "write", path, [&] { return as_jpeg ? encode_jpeg(pixels, options) : encode_png(pixels, options); });
}

}  // namespace

Array read(const std::string& path, const ReadOptions& options) {
  return to_array(pixels_in_file(path, options.max_pixels), options);
}

Array decode(std::string_view contents, const ReadOptions& options) {
  return to_array(pixels_in_memory(contents, options.max_pixels), options);
}

std::vector<ReadResult> read_many(const std::vector<std::string>& paths, const ReadOptions& options) {
  return decode_in_parallel(
      paths.size(), [&](std::size_t i) { return pixels_in_file(paths[i], options.max_pixels); }, options);
}

std::vector<ReadResult> decode_many(const std::vector<std::string_view>& contents,
                                    const ReadOptions& options) {
  return decode_in_parallel(
      contents.size(), [&](std::size_t i) { return pixels_in_memory(contents[i], options.max_pixels); },
      options);
}

void write(const std::string& path, const Array& image, WriteOptions options) {
  const std::string contents =
      contents_for(path, image, options.format ? *options.format : format_named_by(path), options);
  naming_the_file("write", path,
                  [&] { write_file(path, [&](const Output& output) { output.append(contents); }); });
}

std::string encode(const Array& image, WriteOptions options) {
  return contents_for("", image, options.format.value_or(Format::png), options);
}

}  // namespace trine::image
