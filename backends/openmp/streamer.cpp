#include "backends/openmp/streamer.hpp"

#include <cstring>

namespace trine::openmp {
namespace {

std::int64_t into_its_line(const char* address) {
  return static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(address) % cache_line);
}

}  // namespace

void Streamer::Seam::write_what_waits() const {
  if (const std::int64_t bytes = into_its_line(place); bytes != 0)
    std::memcpy(place - bytes, around.data() + cache_line - bytes, bytes);
}

void Streamer::write(std::size_t row, char* destination, const char* source, std::int64_t bytes) {
  if (row >= seams_.size()) seams_.resize(row + 1);
  Seam& seam = seams_[row];
  std::int64_t done = 0;
  if (seam.place != destination) {
    seam.write_what_waits();
  } else if (const std::int64_t waiting = into_its_line(destination); waiting != 0) {
    done = cache_line - waiting;
    std::memcpy(seam.around.data() + cache_line, source, cache_line);
    kernels_.stream(destination - waiting, seam.around.data() + done, cache_line);
  }
  seam.place = destination + bytes;
  const std::int64_t left_waiting = into_its_line(seam.place);
  kernels_.stream(destination + done, source + done, bytes - done - left_waiting);
  if (left_waiting != 0) std::memcpy(seam.around.data(), source + bytes - cache_line, cache_line);
}

void Streamer::finish() {
  for (const Seam& seam : seams_) seam.write_what_waits();
  seams_.clear();
}

}  // namespace trine::openmp
