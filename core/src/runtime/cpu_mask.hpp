#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace trine::detail {

/// A set of CPUs, as large as the kernel's, which may have more than the 1,024 of a cpu_set_t.
class CpuMask {
 public:
  /// Thread 0 is the caller. The mask is empty if it cannot be read.
  static CpuMask of_thread(pid_t thread);
  static CpuMask everything();
  /// Of the nearest ancestor whose directory in /proc passes the test, if it can be read.
  static std::optional<CpuMask> of_ancestor(const std::function<bool(const std::string&)>& passes);

  /// Reads the caller's mask again, without allocating.
  void refresh() { read(0); }
  /// The kernel clips it to the cpuset, so read it back to see what took effect.
  void apply_to_caller() const;

  int count() const;
  std::vector<int> cpus() const;
  void remove(int cpu);
  CpuMask& operator|=(const CpuMask& other);
  friend bool operator==(const CpuMask& a, const CpuMask& b) = default;

 private:
  using Word = unsigned long;
  static constexpr std::size_t word_bits = 8 * sizeof(Word);
  static std::size_t word_count();
  void read(pid_t thread);

  std::vector<Word> words_ = std::vector<Word>(word_count());
};

}  // namespace trine::detail
