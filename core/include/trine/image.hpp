// Images are (..., height, width, channels), or (height, width) for one that is grey. docs/images.md is the
// guide.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine::image {

/// OpenCV's INTER_NEAREST_EXACT, INTER_LINEAR and INTER_AREA.
enum class Interpolation : std::uint8_t { nearest, bilinear, area };

/// Give `dsize`, or `scale`, or `fx` and `fy`.
struct ResizeOptions {
  ByName by_name = {};
  OptionalShape dsize = {};  ///< Width first, as in OpenCV.
  std::optional<double> scale = std::nullopt;
  std::optional<double> fx = std::nullopt;
  std::optional<double> fy = std::nullopt;
  Interpolation interpolation = Interpolation::bilinear;
};

/// The dtype stays. Blending takes uint8, uint16, int8, int16 and the real floats.
TRINE_API Array resize(Array images, const ResizeOptions& options);

enum class Sampling : std::uint8_t { nearest, linear };
/// What lies outside the data: its edge, its other side, or one value.
enum class Outside : std::uint8_t { clamp, wrap, border };

struct SampleOptions {
  ByName by_name = {};
  Sampling interpolation = Sampling::linear;
  Outside mode = Outside::clamp;
  Scalar border = 0;
};

/// The data at `coordinates` (..., n), which are real indices of its first n axes, for n from 1 to 3. One
/// more axis of the data holds channels, and comes last in the result. Linear sampling of integers gives
/// floats.
TRINE_API Array sample(Array data, Array coordinates, const SampleOptions& options = {});

struct DifferenceOptions {
  ByName by_name = {};
  double threshold = 0;  ///< Smaller differences are left out.
};

/// For each image, the sum of its absolute differences from its partner, of the same shape and dtype.
TRINE_API Array difference(Array a, Array b, DifferenceOptions options = {});

struct ReadOptions {
  ByName by_name = {};
  bool upright = true;                              ///< Turn it as its EXIF orientation says.
  std::int64_t max_pixels = std::int64_t{1} << 28;  ///< A header that claims more is refused.
  std::optional<Device> device = std::nullopt;
};

/// A PNG or JPEG file, as grey, grey and alpha, RGB or RGBA; uint16 for a 16-bit PNG, and otherwise uint8.
/// Throws FileError.
TRINE_API Array read(const std::string& path, const ReadOptions& options = {});
/// `read` for a file's contents that are in memory.
TRINE_API Array decode(std::string_view contents, const ReadOptions& options = {});

/// A message, with what the system reported if the file could not be opened or read.
struct ReadError : std::string {
  std::error_code code;
};

struct ReadResult {
  std::optional<Array> image;
  ReadError error;  ///< Why there is no image.
};

/// Decodes the files in parallel. One that cannot be read does not stop the others.
TRINE_API std::vector<ReadResult> read_many(const std::vector<std::string>& paths,
                                            const ReadOptions& options = {});
TRINE_API std::vector<ReadResult> decode_many(const std::vector<std::string_view>& contents,
                                              const ReadOptions& options = {});

enum class Format : std::uint8_t { png, jpeg };

struct WriteOptions {
  ByName by_name = {};
  std::int64_t quality = 95;  ///< Of a JPEG file, from 1 to 100.
  bool progressive = false;   ///< A PNG file is then interlaced.
  std::optional<Format> format =
      std::nullopt;  ///< By default as the path's suffix says, or PNG for `encode`.
};

/// Writes one image. If that fails, a file that was there is left as it was.
TRINE_API void write(const std::string& path, const Array& image, WriteOptions options = {});
/// The contents that `write` would give a file.
TRINE_API std::string encode(const Array& image, WriteOptions options = {});

}  // namespace trine::image
