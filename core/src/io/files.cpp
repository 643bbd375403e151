#include "io/files.hpp"

#include <algorithm>
#include <cerrno>
#include <istream>
#include <ostream>

#include <unistd.h>

#include "runtime/interrupts.hpp"
#include "support/saving.hpp"

namespace trine::detail {
namespace {

/// A pipe may stay full for ever, so a write that a signal cuts short looks for Ctrl-C.
void write_interruptibly(const support::File& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file.descriptor(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw std::system_error(errno, std::generic_category());
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
    if (!bytes.empty()) check_for_interrupt();
  }
}

}  // namespace

support::File open_regular_file(const std::string& path) {
  support::File file = support::File::open_for_reading(path);
  const mode_t mode = file.status().st_mode;
  if (S_ISDIR(mode)) throw std::system_error(EISDIR, std::generic_category(), "this is not a regular file");
  if (!S_ISREG(mode)) throw FileError("this is not a regular file");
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

void read_exactly(std::istream& stream, char* destination, std::int64_t bytes) {
  if (stream.fail()) throw FileError("the stream is not open, or has failed");
  if (!stream.read(destination, bytes))
    throw FileError(stream.eof() ? "the file is truncated" : "the stream cannot be read");
}

void write_file(const std::string& path, const Writer& write) {
  bool has_begun = false;
  const auto write_to = [&](const support::File& file) {
    has_begun = true;
    Output output{[&](std::string_view bytes) { write_interruptibly(file, bytes); }};
    if (S_ISREG(file.status().st_mode)) {
      output.rewrite = [&](std::uint64_t offset, std::string_view bytes) {
        file.seek(offset);
        file.write(bytes.data(), bytes.size());
        file.seek(file.status().st_size);
      };
    }
    write(output);
  };
  while (true) {
    try {
      return support::save_file(path, write_to);
    } catch (const std::system_error& reason) {
      if (has_begun || reason.code() != std::errc::interrupted) throw;
    }
    check_for_interrupt();
  }
}

void write_stream(std::ostream& stream, const Writer& write) {
  write({[&](std::string_view bytes) {
    if (!stream.write(bytes.data(), std::ssize(bytes))) throw FileError("the stream cannot be written");
  }});
  if (!stream.flush()) throw FileError("the stream cannot be written");
}

}  // namespace trine::detail
