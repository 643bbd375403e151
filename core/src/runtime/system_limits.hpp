// What the machine and this process's control groups (version 1 or 2) allow.
#pragma once

#include <cstdint>
#include <string>

namespace trine::detail {

/// `root` stands in for "/", so that tests can lay out the files.
class SystemLimits {
 public:
  explicit SystemLimits(std::string root = "") : root_(std::move(root)) {}

  /// In whole CPUs, rounded up; INT32_MAX without a quota.
  int cpu_quota() const;
  std::int64_t total_memory() const;
  /// What could be taken now without the kernel killing a process.
  std::int64_t available_memory() const;

 private:
  std::string root_;
};

}  // namespace trine::detail
