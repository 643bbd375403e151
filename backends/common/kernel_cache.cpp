// An entry is one line, "trine-kernel-1 CHECKSUM KEY_LENGTH", then the key, then the binary.
#include "backends/common/kernel_cache.hpp"

#include <algorithm>
#include <system_error>
#include <tuple>
#include <vector>

#include <fmt/core.h>
#include <unistd.h>

#include "support/files.hpp"
#include "support/text.hpp"

namespace trine::plugin {
namespace {

constexpr std::string_view extension = ".kernel";

std::string first_line(std::string_view contents, std::size_t key_length) {
  return fmt::format("trine-kernel-1 {:016x} {}\n", checksum(contents), key_length);
}

bool only_we_can_write(const struct stat& status) {
  return (status.st_uid == geteuid() || status.st_uid == 0) && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

void make_directories(const std::string& path) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), 0700);
  }
}

}  // namespace

std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

std::string KernelCache::default_directory() {
  using support::environment;
  if (std::string chosen = environment("TRINE_CACHE_DIR"); !chosen.empty()) return chosen;
  if (const std::string base = environment("XDG_CACHE_HOME"); base.starts_with('/')) return base + "/trine";
  const std::string home = environment("HOME");
  return home.starts_with('/') ? home + "/.cache/trine" : "";
}

std::string KernelCache::path_of(std::string_view key) const {
  return fmt::format("{}/{:016x}{}", directory_, checksum(key), extension);
}

bool KernelCache::directory_is_private() const {
  struct stat status {};
  return stat(directory_.c_str(), &status) == 0 && only_we_can_write(status);
}

std::optional<std::string> KernelCache::find(std::string_view key) const {
  if (!directory_is_private()) return std::nullopt;
  try {
    const support::File file = support::File::open_for_reading(path_of(key));
    if (!only_we_can_write(file.status())) return std::nullopt;
    const std::string entry = file.read_rest();
    const std::string_view contents = std::string_view(entry).substr(entry.find('\n') + 1);
    if (!contents.starts_with(key) || !entry.starts_with(first_line(contents, key.size())))
      return std::nullopt;
    futimens(file.descriptor(), nullptr);
    return std::string(contents.substr(key.size()));
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

bool KernelCache::store(std::string_view key, std::string_view binary) const {
  make_directories(directory_);
  if (!directory_is_private()) return false;
  const std::string contents = std::string(key).append(binary);
  const std::string entry = first_line(contents, key.size()) + contents;
  try {
    support::ReplacementFile replacement(path_of(key), 0600);
    replacement.file().write(entry.data(), entry.size());
    replacement.commit();
  } catch (const std::system_error&) {
    return false;
  }
  prune();
  return true;
}

void KernelCache::prune() const {
  std::vector<std::tuple<time_t, long, std::int64_t, std::string>> entries;
  std::int64_t total = 0;
  for (const std::string& name : support::list_directory(directory_)) {
    std::string path = directory_ + "/" + name;
    struct stat status {};
    const bool ours = (name.size() == 16 + extension.size() && name.ends_with(extension)) ||
                      name.starts_with(support::ReplacementFile::unfinished);
    if (!ours || stat(path.c_str(), &status) != 0) continue;
    total += status.st_size;
    entries.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size, std::move(path));
  }
  std::sort(entries.begin(), entries.end());
  for (const auto& [seconds, nanoseconds, size, path] : entries) {
    if (total <= byte_limit_) break;
    unlink(path.c_str());
    total -= size;
  }
}

}  // namespace trine::plugin
