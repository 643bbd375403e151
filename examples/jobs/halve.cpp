// Halves the photographs of one folder into another. A bad file is reported, and the rest are done.
#include <algorithm>
#include <filesystem>
#include <iostream>

#include <trine/trine.hpp>

namespace fs = std::filesystem;

static bool halve(const fs::path& path, const trine::image::ReadResult& photo, const fs::path& target) try {
  if (!photo.image) throw trine::FileError(photo.error);
  trine::image::write(target / path.filename(), trine::image::resize(*photo.image, {.scale = 0.5}));
  return true;
} catch (const trine::Error& error) {
  std::cerr << '\r' << path.filename().string() << " is left out: " << error.what() << '\n';
  return false;
}

int main(int count, char** arguments) try {
  if (count != 3) throw std::invalid_argument("usage: halve FOLDER NEW_FOLDER");
  std::vector<std::string> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(arguments[1])) {
    if (!entry.is_directory()) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  const fs::path target = arguments[2];
  fs::create_directories(target);
  if (fs::equivalent(target, arguments[1]))
    throw std::invalid_argument("the photographs would be overwritten");

  constexpr std::size_t batch = 32;  // as many as are decoded in parallel, and held in memory
  std::size_t halved = 0;
  for (std::size_t done = 0; done < paths.size();) {
    const std::vector next(paths.begin() + done, paths.begin() + std::min(done + batch, paths.size()));
    for (const trine::image::ReadResult& photo : trine::image::read_many(next)) {
      halved += halve(paths[done++], photo, target);
      const std::size_t filled = 30 * done / paths.size();
      std::cerr << "\r[" << std::string(filled, '#') << std::string(30 - filled, ' ') << "] " << done << '/'
                << paths.size();
    }
  }
  std::cerr << '\n';
  std::cout << "halved on " << trine::default_device().name() << ": " << halved << " of " << paths.size()
            << " files\n";
  return halved < paths.size() ? 1 : 0;
} catch (const std::exception& error) {
  std::cerr << "halve: " << error.what() << '\n';
  return 1;
}
