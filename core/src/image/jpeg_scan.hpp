// Tells stray bytes after the data of a JPEG scan, which many webcams write, from signs of damage.
//
// Damage can make the decoder lose its place, find it again some blocks later than it should be, and so
// finish early. libjpeg reports both alike. But damage seldom stops where the encoder has filled up a byte,
// and what it leaves over is the true end of the scan: whole coded units that stop just at the next marker.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <string_view>
#include <vector>

// It needs <cstdio> first.
#include <jpeglib.h>

namespace trine::detail {

/// Walks the Huffman codes of a file's scans, which must be given in their order.
class ScanChecker {
 public:
  /// For the scan whose header `codec` has read last. `data` starts just after that header.
  bool is_damaged(const jpeg_decompress_struct& codec, std::string_view data);

 private:
  /// For each block of each component, a bit for each coefficient that earlier scans have made non-zero.
  std::array<std::vector<std::uint64_t>, MAX_COMPONENTS> known_;
};

}  // namespace trine::detail
