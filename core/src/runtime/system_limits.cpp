#include "runtime/system_limits.hpp"

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "support/files.hpp"
#include "support/text.hpp"

namespace trine::detail {
namespace {

using support::parse_integer;
using support::read_or_empty;
using support::split;

/// The directories of our control groups that may hold this controller's files, and those of their ancestors.
std::vector<std::string> group_directories(const std::string& root, const std::string& controller) {
  std::vector<std::string> directories;
  for (const std::string& line : split(read_or_empty(root + "/proc/self/cgroup"), "\n")) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::vector<std::string> controllers = split(line.substr(first + 1, second - first - 1), ",");
    std::string directory = root + "/sys/fs/cgroup";
    if (!controllers.empty()) {
      if (std::find(controllers.begin(), controllers.end(), controller) == controllers.end()) continue;
      directory += "/" + controller;
    }
    directories.push_back(directory);
    for (const std::string& name : split(line.substr(second + 1), "/")) {
      directories.push_back(directory += "/" + name);
    }
  }
  return directories;
}

/// Nothing for a missing file, and for "max" or -1, which mean no limit.
std::optional<std::int64_t> read_number(const std::string& path, std::size_t place = 0) {
  const std::vector<std::string> words = split(read_or_empty(path), " \n");
  const std::optional<std::int64_t> number =
      place < words.size() ? parse_integer(words[place]) : std::nullopt;
  return number && *number >= 0 ? number : std::nullopt;
}

std::optional<std::int64_t> find_value(const std::string& table, std::string_view key) {
  const std::vector<std::string> words = split(table, " :\n");
  const auto found = std::find(words.begin(), words.end(), key);
  return words.end() - found > 1 ? parse_integer(found[1]) : std::nullopt;
}

std::optional<std::int64_t> memory_limit(const std::string& directory) {
  const std::optional<std::int64_t> limit = read_number(directory + "/memory.max");
  return limit ? limit : read_number(directory + "/memory.limit_in_bytes");
}

std::int64_t memory_with_swap(const std::string& root, std::string_view memory, std::string_view swap) {
  const std::string table = read_or_empty(root + "/proc/meminfo");
  const std::optional<std::int64_t> kibibytes = find_value(table, memory);
  return kibibytes ? (*kibibytes + find_value(table, swap).value_or(0)) * 1024 : INT64_MAX;
}

}  // namespace

int SystemLimits::cpu_quota() const {
  std::int64_t cpus = INT32_MAX;
  const auto lower_to = [&](std::optional<std::int64_t> quota, std::optional<std::int64_t> period) {
    if (quota > 0 && period > 0) cpus = std::min(cpus, (*quota + *period - 1) / *period);
  };
  for (const std::string& directory : group_directories(root_, "cpu")) {
    lower_to(read_number(directory + "/cpu.max"), read_number(directory + "/cpu.max", 1));
    lower_to(read_number(directory + "/cpu.cfs_quota_us"), read_number(directory + "/cpu.cfs_period_us"));
  }
  return static_cast<int>(cpus);
}

std::int64_t SystemLimits::total_memory() const {
  std::int64_t bytes = memory_with_swap(root_, "MemTotal", "SwapTotal");
  for (const std::string& directory : group_directories(root_, "memory")) {
    bytes = std::min(bytes, memory_limit(directory).value_or(INT64_MAX));
  }
  return bytes;
}

std::int64_t SystemLimits::available_memory() const {
  std::int64_t bytes = memory_with_swap(root_, "MemAvailable", "SwapFree");
  for (const std::string& directory : group_directories(root_, "memory")) {
    const std::optional<std::int64_t> limit = memory_limit(directory);
    if (!limit) continue;
    // Only anonymous memory counts as used: the kernel gives up the page cache before it kills.
    const std::string usage = read_or_empty(directory + "/memory.stat");
    bytes = std::min(bytes,
                     *limit - find_value(usage, "anon").value_or(find_value(usage, "total_rss").value_or(0)));
  }
  return bytes;
}

}  // namespace trine::detail
