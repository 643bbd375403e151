#include "io/files.hpp"

#include <algorithm>

#include <unistd.h>

namespace trine::detail {
namespace {

void require_regular(const struct stat& status) {
  if (!S_ISREG(status.st_mode)) throw FileError("this is not a regular file");
}

}  // namespace

support::File open_regular_file(const std::string& path) {
  support::File file = support::File::open_for_reading(path);
  require_regular(file.status());
  return file;
}

void read_exactly(const support::File& file, char* destination, std::uint64_t offset, std::uint64_t bytes) {
  for (std::uint64_t done = 0; done < bytes;) {
    const ssize_t count =
        pread(file.descriptor(), destination + done, bytes - done, static_cast<off_t>(offset + done));
    if (count == 0) throw FileError("the file was truncated while it was read");
    if (count < 0 && errno != EINTR) throw std::system_error(errno, std::generic_category());
    done += std::max<ssize_t>(count, 0);
  }
}

void replace_file(const std::string& path, const std::function<void(const support::File&)>& write) {
  // A link to an existing file is followed and permissions are kept, as if the file were written in place.
  const std::string existing = support::real_path(path);
  struct stat status {};
  if (!existing.empty() && stat(existing.c_str(), &status) == 0) {
    require_regular(status);
    if (access(existing.c_str(), W_OK) != 0) throw std::system_error(errno, std::generic_category());
  }
  support::ReplacementFile replacement(existing.empty() ? path : existing, 0666);
  if (!existing.empty()) fchmod(replacement.file().descriptor(), status.st_mode & 0777U);
  write(replacement.file());
  replacement.commit();
}

}  // namespace trine::detail
