#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "backends/common/plugin_support.hpp"

namespace trine::plugin {

/// A 64-bit FNV-1a hash: it finds accidents, and is no defence against an attacker.
std::uint64_t checksum(std::string_view bytes);

/// Compiled kernels on disk, shared between processes. A cache that cannot be used only costs time.
class KernelCache {
 public:
  static constexpr std::int64_t default_limit = std::int64_t{256} << 20;

  /// TRINE_CACHE_DIR, or else `trine` in the user's cache directory; empty if there is none.
  static std::string default_directory();

  explicit KernelCache(std::string directory, std::int64_t byte_limit = default_limit)
      : directory_(std::move(directory)), byte_limit_(byte_limit) {}

  /// The key must hold everything on which the binary depends. Damaged entries are misses, and so are
  /// those that another user could have written.
  std::optional<std::string> find(std::string_view key) const;
  /// Returns whether it worked. Past the limit, the entries that were used longest ago are removed.
  bool store(std::string_view key, std::string_view binary) const;
  /// Calls `make` on a miss, and stores what it gives or logs that it cannot.
  template <class Make>
  std::string find_or_make(std::string_view key, const Make& make) const {
    if (std::optional<std::string> found = find(key)) return *std::move(found);
    std::string binary = make();
    if (!store(key, binary)) host().log("the kernel cache is not writable, or other users can write to it");
    return binary;
  }

 private:
  std::string path_of(std::string_view key) const;
  bool directory_is_private() const;
  void prune() const;

  std::string directory_;
  std::int64_t byte_limit_;
};

}  // namespace trine::plugin
