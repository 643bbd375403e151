// How much each image differs from the one before, in percent. Differences under 10 levels count as noise.
//   motion before.npy after.npy
//   ffmpeg -i film.mp4 -f rawvideo -pix_fmt rgb24 - | motion --video 1280 720
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <string>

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

void compare_files(const std::string& first, const std::string& second) {
  const trine::Array before = trine::load(first);
  const trine::Array after = trine::load(second);
  const double percent = percent_difference(before, after);

  const trine::Stats stats = trine::stats();
  std::cout << percent << "% on " << before.device().name() << ": " << stats.launches << " launch, "
            << stats.peak_bytes - stats.bytes_in_use << " bytes of temporaries\n";
}

std::int64_t side_length(const std::string& text) {
  std::istringstream digits(text);
  int length = 0;
  if (digits >> length && digits.eof() && length > 0 && length < 65536) return length;
  throw trine::ValueError("'" + text + "' is not a width or a height");
}

void watch_video(std::int64_t width, std::int64_t height) {
  std::string pixels(static_cast<std::size_t>(height * width * 3), '\0');
  trine::Array before;
  std::int64_t frames = 0;
  while (std::cin.read(pixels.data(), std::ssize(pixels))) {
    const trine::Array after = trine::from_host(pixels.data(), {height, width, 3}, trine::uint8);
    if (frames++ > 0) std::cout << percent_difference(before, after) << "%\n";
    before = after;
  }
  if (std::cin.gcount() > 0)
    throw trine::ValueError("the video ends inside frame " + std::to_string(frames + 1));
  std::cout << frames << " frames in at most " << trine::stats().peak_bytes << " bytes\n";
}

}  // namespace

int main(int argc, char** argv) try {
  std::cout << std::fixed << std::setprecision(6);
  if (argc == 4 && std::string(argv[1]) == "--video") {
    watch_video(side_length(argv[2]), side_length(argv[3]));
  } else if (argc == 3) {
    compare_files(argv[1], argv[2]);
  } else {
    std::cerr << "usage: motion BEFORE.npy AFTER.npy\n       motion --video WIDTH HEIGHT < RAW_RGB_FRAMES\n";
    return 2;
  }
} catch (const std::exception& error) {
  std::cerr << "motion: " << error.what() << '\n';
  return 1;
}
