#include "support/files.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "support/text.hpp"

namespace trine::support {
namespace {

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

struct CloseDirectory {
  void operator()(DIR* directory) const { closedir(directory); }
};

}  // namespace

File File::open_for_reading(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw_errno();
  return File(descriptor);
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

struct stat File::status() const {
  struct stat result {};
  if (fstat(descriptor_, &result) != 0) throw_errno();
  return result;
}

std::size_t File::read(void* destination, std::size_t bytes) const {
  std::size_t done = 0;
  while (done < bytes) {
    const ssize_t count = ::read(descriptor_, static_cast<char*>(destination) + done, bytes - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) throw_errno();
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return done;
}

std::string File::read_rest() const {
  std::string text;
  std::array<char, 16384> piece{};
  while (const std::size_t count = read(piece.data(), piece.size())) text.append(piece.data(), count);
  return text;
}

void File::write(const void* source, std::size_t bytes) const {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = ::write(descriptor_, static_cast<const char*>(source) + done, bytes - done);
    if (count < 0 && errno != EINTR) throw_errno();
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

void File::seek(std::uint64_t offset) const {
  if (lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) throw_errno();
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) throw_errno();
}

ReplacementFile::ReplacementFile(std::string path, mode_t mode) : path_(std::move(path)) {
  static std::atomic<unsigned> attempts{0};
  const std::string directory = path_.substr(0, path_.rfind('/') + 1);
  while (file_.descriptor() < 0) {
    temporary_path_ =
        directory + std::string(unfinished) + std::to_string(getpid()) + "-" + std::to_string(attempts++);
    file_ = File(::open(temporary_path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (file_.descriptor() < 0 && errno != EEXIST) throw_errno();
  }
}

ReplacementFile::~ReplacementFile() {
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

void ReplacementFile::commit() {
  file_.close();
  if (std::rename(temporary_path_.c_str(), path_.c_str()) != 0) throw_errno();
  temporary_path_.clear();
}

std::string read_or_empty(const std::string& path) {
  try {
    return File::open_for_reading(path).read_rest();
  } catch (const std::system_error&) {
    return {};
  }
}

std::vector<std::string> list_directory(const std::string& path) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, CloseDirectory> directory(opendir(path.c_str()));
  while (const dirent* entry = directory ? readdir(directory.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  return realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : "";
}

std::optional<std::int64_t> process_status_field(std::string_view process, std::size_t field) {
  const std::string status = read_or_empty("/proc/" + std::string(process) + "/stat");
  // Field 2 is the name in parentheses, which may itself hold spaces and parentheses.
  const std::vector<std::string> from_third = split(status.substr(status.rfind(')') + 1), " \n");
  if (field < 3 || field - 3 >= from_third.size()) return std::nullopt;
  return parse_integer(from_third[field - 3]);
}

}  // namespace trine::support
