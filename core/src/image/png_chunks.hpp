// Picks out the chunks of a PNG file that bear on its pixels. Left to itself, libpng drops a tRNS or eXIf
// chunk that is damaged or out of place, and gives an image without its alpha or on its side.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace trine::detail {

class PngChunks {
 public:
  /// Throws FileError if the file is truncated, or if a chunk that may bear on the result is damaged.
  explicit PngChunks(std::string_view file);
  PngChunks(const PngChunks&) = delete;
  PngChunks& operator=(const PngChunks&) = delete;

  /// Gives the next bytes of a file that has only those chunks, in the standard's order. Returns false if
  /// there are too few.
  bool read(unsigned char* destination, std::size_t count);
  std::string_view exif() const { return exif_; }

 private:
  std::vector<std::string_view> pieces_;
  std::size_t next_ = 0;
  std::string transparency_;
  std::string_view exif_;
};

}  // namespace trine::detail
