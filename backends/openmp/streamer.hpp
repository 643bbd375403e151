#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/openmp/kernels.hpp"

namespace trine::openmp {

/// Writes pieces of rows past the cache. A line that two pieces share would have to go through it, and so be
/// read first. Instead, the end of each piece waits for the start of the next.
class Streamer {
 public:
  explicit Streamer(const Kernels& kernels) : kernels_(kernels) {}

  /// The piece has at least a cache line's bytes. Pieces of one row should have the same small `row` number.
  void write(std::size_t row, char* destination, const char* source, std::int64_t bytes);
  /// Writes the ends that still wait.
  void finish();

 private:
  struct Seam {
    char* place = nullptr;
    std::array<char, 2 * cache_line> around{};  ///< The bytes before and after that place.

    void write_what_waits() const;
  };

  const Kernels& kernels_;
  std::vector<Seam> seams_;  ///< By row.
};

}  // namespace trine::openmp
