// How much two images differ, in percent. Differences under 10 levels count as noise.
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <sstream>

#include <trine/trine.hpp>

namespace {

double percent_difference(const trine::Array& a, const trine::Array& b) {
  if (a.dtype() != trine::uint8 || b.dtype() != trine::uint8 || a.shape() != b.shape() || a.size() == 0) {
    std::ostringstream message;
    message << "the images must be uint8, of one shape, and not empty, but are " << a.dtype() << ' '
            << a.shape() << " and " << b.dtype() << ' ' << b.shape();
    throw trine::ValueError(message.str());
  }
  const trine::Array difference = trine::maximum(a, b) - trine::minimum(a, b);  // a - b would wrap
  const auto total = trine::sum(trine::where(difference >= 10, difference, 0)).item<std::uint64_t>();
  return 100 * static_cast<double>(total) / (255 * static_cast<double>(a.size()));
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: motion BEFORE.npy AFTER.npy\n";
    return 2;
  }
  const trine::Array before = trine::load(argv[1]);
  const trine::Array after = trine::load(argv[2]);
  const double percent = percent_difference(before, after);

  const trine::Stats stats = trine::stats();
  std::cout << std::fixed << std::setprecision(6) << percent << "% on " << before.device().name() << ": "
            << stats.launches << " launch, " << stats.peak_bytes - stats.bytes_in_use
            << " bytes of temporaries\n";
} catch (const std::exception& error) {
  std::cerr << "motion: " << error.what() << '\n';
  return 1;
}
