// The new contents always go to a temporary file first. Renaming that is best, since neither a reader nor a
// crash can then see half a file. But it makes another inode, so where anyone could tell the two apart, the
// finished contents are copied into the old one instead.
#include "support/saving.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <optional>
#include <string_view>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "support/text.hpp"

namespace trine::support {
namespace {

using Write = std::function<void(const File&)>;

template <class Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

/// Nothing if there is no such file. The system decides who may write it, just as for a save in place.
/// A regular file is left with O_NONBLOCK, which means nothing there but marks the descriptor as a saver's.
std::optional<File> open_existing(const std::string& path) {
  constexpr int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY;
  struct stat status {};
  const bool is_regular = stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
  int descriptor = ::open(path.c_str(), flags | (is_regular ? O_NONBLOCK : 0));
  // A file server holds a lease on it, which takes a moment to end.
  if (descriptor < 0 && errno == EWOULDBLOCK) descriptor = ::open(path.c_str(), flags);
  if (descriptor < 0 && errno == ENOENT) return std::nullopt;
  return File(checked(descriptor));
}

/// Unlike `real_path`, it also follows a link to a file that is not yet there.
std::string end_of_links(std::filesystem::path path) {
  constexpr int most_links = 40;
  for (int links = 0; links <= most_links; ++links) {
    std::error_code is_no_link;
    const std::filesystem::path target = std::filesystem::read_symlink(path, is_no_link);
    if (is_no_link) return path;
    path = path.parent_path() / target;
  }
  throw std::system_error(ELOOP, std::generic_category());
}

bool is_same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/// As are a named temporary file and a redirected standard output, whose holders expect to see the data.
bool is_open_for_writing_here(const struct stat& file) {
  return std::ranges::any_of(list_directory("/proc/self/fd"), [&](const std::string& name) {
    const auto descriptor = static_cast<int>(parse_integer(name).value_or(-1));
    struct stat status {};
    if (fstat(descriptor, &status) != 0 || !is_same_file(status, file)) return false;
    // Another thread may reuse the number at any moment, so the file and its flags are read from one
    // duplicate.
    const File duplicate(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
    const int flags = fcntl(duplicate.descriptor(), F_GETFL);
    return flags >= 0 && (flags & O_ACCMODE) != O_RDONLY && (flags & O_NONBLOCK) == 0 &&
           is_same_file(duplicate.status(), file);
  });
}

/// Extended attributes, among which are the ACL and security labels.
std::map<std::string, std::string> attributes_of(const File& file) {
  std::map<std::string, std::string> attributes;
  const ssize_t needed = flistxattr(file.descriptor(), nullptr, 0);
  if (needed == 0 || (needed < 0 && errno == ENOTSUP)) return attributes;
  std::string names(checked(needed), '\0');
  names.resize(checked(flistxattr(file.descriptor(), names.data(), names.size())));
  for (const std::string& name : split(names, std::string_view("\0", 1))) {
    std::string& value = attributes[name];
    value.resize(checked(fgetxattr(file.descriptor(), name.c_str(), nullptr, 0)));
    value.resize(checked(fgetxattr(file.descriptor(), name.c_str(), value.data(), value.size())));
  }
  return attributes;
}

/// Those that chattr sets.
int flags_of(const File& file) {
  int flags = 0;
  return ioctl(file.descriptor(), FS_IOC_GETFLAGS, &flags) == 0
             ? flags & (FS_FL_USER_MODIFIABLE | FS_NOCOW_FL)
             : 0;
}

/// Returns whether `copy` now has all that `original` has, and no more.
bool copy_metadata(const File& original, const File& copy) try {
  const int descriptor = copy.descriptor();
  const struct stat wanted = original.status();
  const auto has_owner = [&](const struct stat& status) {
    return status.st_uid == wanted.st_uid && status.st_gid == wanted.st_gid;
  };
  if (!has_owner(copy.status())) checked(fchown(descriptor, wanted.st_uid, wanted.st_gid));
  const auto attributes = attributes_of(original);
  const auto inherited = attributes_of(copy);
  for (const auto& [name, value] : inherited) {
    if (!attributes.contains(name)) checked(fremovexattr(descriptor, name.c_str()));
  }
  for (const auto& [name, value] : attributes) {
    if (!inherited.contains(name) || inherited.at(name) != value)
      checked(fsetxattr(descriptor, name.c_str(), value.data(), value.size(), 0));
  }
  checked(fchmod(descriptor, wanted.st_mode & 07777U));
  // Some file systems ignore a change that they cannot store.
  const struct stat given = copy.status();
  return has_owner(given) && given.st_mode == wanted.st_mode && flags_of(copy) == flags_of(original);
} catch (const std::system_error&) {
  return false;
}

/// Whatever needs room on the disk is done before the first old byte is overwritten.
void copy_contents(const File& source, File& target) {
  const off_t bytes = source.status().st_size;
  const off_t old_bytes = target.status().st_size;
  const off_t shared = std::min(bytes, old_bytes);
  std::vector<char> piece(std::min<off_t>(bytes, 1 << 20));
  const auto copy = [&](off_t begin, off_t end) {
    source.seek(begin);
    target.seek(begin);
    for (; begin < end; begin += std::ssize(piece))
      target.write(piece.data(), source.read(piece.data(), std::min<off_t>(std::ssize(piece), end - begin)));
  };
  // The old file may have holes.
  if (shared > 0 && fallocate(target.descriptor(), 0, 0, shared) != 0 && (errno == ENOSPC || errno == EDQUOT))
    checked(-1);
  try {
    copy(shared, bytes);
  } catch (const std::system_error&) {
    checked(ftruncate(target.descriptor(), old_bytes));
    throw;
  }
  copy(0, shared);
  checked(ftruncate(target.descriptor(), bytes));
  target.close();
}

void save_over(File& old, const std::string& name, const Write& write) {
  const struct stat status = old.status();
  std::optional<ReplacementFile> replacement;
  try {
    replacement.emplace(name, 0600);
  } catch (const std::system_error&) {
    // A file may be writable though its directory is not.
    const File staged(checked(memfd_create("trine-save", MFD_CLOEXEC)));
    write(staged);
    return copy_contents(staged, old);
  }
  const File staged(checked(fcntl(replacement->file().descriptor(), F_DUPFD_CLOEXEC, 0)));
  // It is still open after the rename, when another thread must know it for a saver's.
  checked(fcntl(staged.descriptor(), F_SETFL, O_NONBLOCK));
  // The metadata comes first, so that writing drops a set-user-ID bit just as it would in place.
  // An empty file has nothing to lose, and may be one that another process has made, and holds, to get the
  // data.
  const bool may_rename = status.st_size > 0 && status.st_nlink <= 1 && access(name.c_str(), F_OK) == 0 &&
                          !is_open_for_writing_here(status) && copy_metadata(old, staged);
  write(staged);
  try {
    if (may_rename) return replacement->commit();
  } catch (const std::system_error& reason) {
    // The file is a mount point, as one that is given to a container is, or its directory forbids renaming.
    const int code = reason.code().value();
    if (code != EBUSY && code != EPERM && code != EACCES && code != EXDEV) throw;
  }
  copy_contents(staged, old);
}

}  // namespace

void save_file(const std::string& path, const Write& write) {
  std::optional<File> old = open_existing(path);
  if (!old) {
    ReplacementFile replacement(end_of_links(path), 0666);
    write(replacement.file());
    replacement.commit();
  } else if (S_ISREG(old->status().st_mode)) {
    save_over(*old, end_of_links(path), write);
  } else {
    write(*old);
    old->close();
  }
}

}  // namespace trine::support
