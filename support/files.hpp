// File handling for core and the backends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <sys/stat.h>

namespace trine::support {

/// An open file. Failures throw std::system_error.
class File {
 public:
  static File open_for_reading(const std::string& path);
  explicit File(int descriptor = -1) : descriptor_(descriptor) {}
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  int descriptor() const { return descriptor_; }
  struct stat status() const;
  /// Returns fewer than `bytes` only at the end of the file.
  std::size_t read(void* destination, std::size_t bytes) const;
  std::string read_rest() const;
  void write(const void* source, std::size_t bytes) const;
  void seek(std::uint64_t offset) const;
  /// Reports the errors that some file systems hold back until now.
  void close();

 private:
  int descriptor_;
};

/// A file that takes the place of `path` only when it is complete, and otherwise leaves no trace.
class ReplacementFile {
 public:
  /// How its name starts until then. A process that is killed leaves such a file.
  static constexpr std::string_view unfinished = ".trine-";

  ReplacementFile(std::string path, mode_t mode);
  ReplacementFile(const ReplacementFile&) = delete;
  ReplacementFile& operator=(const ReplacementFile&) = delete;
  ~ReplacementFile();

  const File& file() const { return file_; }
  void commit();

 private:
  std::string path_;
  std::string temporary_path_;
  File file_;
};

/// The whole of a small file, or an empty text if it cannot be read.
std::string read_or_empty(const std::string& path);
/// The names in a directory, sorted; none if it cannot be read.
std::vector<std::string> list_directory(const std::string& path);
/// With every link followed; empty if there is no such file.
std::string real_path(const std::string& path);
/// A numeric field of /proc/PROCESS/stat, counted as in proc(5); nothing if it cannot be read.
std::optional<std::int64_t> process_status_field(std::string_view process, std::size_t field);

}  // namespace trine::support
