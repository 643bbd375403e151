// Between the bytes of a file and pixels in host memory. A bad file throws FileError.
#pragma once

#include <csetjmp>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <string_view>

#include <trine/image.hpp>

#include "base/fail.hpp"
#include "support/shared_library.hpp"

namespace trine::detail {

/// Row-major, in the host's byte order.
struct Pixels {
  Pixels(std::int64_t rows, std::int64_t columns, int channel_count, DType type)
      : height(rows),
        width(columns),
        channels(channel_count),
        dtype(type),
        bytes(
            std::make_unique_for_overwrite<unsigned char[]>(static_cast<std::size_t>(height * row_bytes()))) {
  }

  std::int64_t row_bytes() const { return width * channels * itemsize(dtype); }
  unsigned char* row(std::int64_t y) const { return bytes.get() + y * row_bytes(); }

  std::int64_t height;
  std::int64_t width;
  int channels;
  DType dtype;
  std::unique_ptr<unsigned char[]> bytes;
  int orientation = 1;  ///< EXIF's.
};

Pixels decode_png(std::string_view file, std::int64_t max_pixels);
Pixels decode_jpeg(std::string_view file, std::int64_t max_pixels);
std::string encode_png(const Pixels& pixels, const image::WriteOptions& options);
std::string encode_jpeg(const Pixels& pixels, const image::WriteOptions& options);

/// From EXIF data, which starts with a TIFF header. It is 1, for upright, if the data does not say.
int exif_orientation(std::string_view exif);

inline support::SharedLibrary codec_library(const char* description,
                                            [[maybe_unused]] const std::string& file) {
#ifdef TRINE_LINKS_CODECS
  // A wheel's copy has been renamed, but a search of our own library also covers those that it links.
  return {description, {"libtrine.so"}};
#else
  return {description, {file}};
#endif
}

inline void require_within_limit(std::int64_t height, std::int64_t width, std::int64_t max_pixels) {
  if (height * width > max_pixels)
    fail<FileError>("its header claims {}x{} pixels, over the limit of {} (max_pixels)", width, height,
                    max_pixels);
}

/// A library's functions. It is loaded on first use, so that Trine runs where it is missing.
template <class Library>
const Library& loaded() try {
  static const Library library;
  return library;
} catch (const std::runtime_error& reason) {
  throw BackendError(reason.what());
}

/// Both libraries leave a failed call by longjmp.
class Escape {
 public:
  explicit Escape(const char* format) : format_(format) {}

  /// Throws FileError if the calls fail. They must hold nothing that has a destructor.
  template <class Calls>
  void guard(const Calls& calls) {
    if (setjmp(place_) != 0) {
      require_enough_memory();
      fail<FileError>("{}: {}", format_, reason_);
    }
    calls();
    require_enough_memory();
  }

  [[noreturn]] void leave(const char* reason) {
    *fmt::format_to_n(reason_, sizeof(reason_) - 1, "{}", reason).out = '\0';
    std::longjmp(place_, 1);
  }

  /// `guard` then throws std::bad_alloc. The libraries would blame the file, or quietly drop its orientation.
  void note_failed_allocation() { starved_ = true; }

 private:
  void require_enough_memory() const {
    if (starved_) throw std::bad_alloc();
  }

  const char* format_;
  bool starved_ = false;
  char reason_[256] = {};
  std::jmp_buf place_ = {};
};

}  // namespace trine::detail
