#include "runtime/cpu_mask.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>

#include <sched.h>
#include <unistd.h>

#include "support/files.hpp"

namespace trine::detail {

std::size_t CpuMask::word_count() {
  static const std::size_t count = [] {
    std::vector<Word> probe(CPU_ALLOC_SIZE(CPU_SETSIZE) / sizeof(Word));
    while (sched_getaffinity(0, probe.size() * sizeof(Word), reinterpret_cast<cpu_set_t*>(probe.data())) !=
               0 &&
           errno == EINVAL && probe.size() < (1U << 16U)) {
      probe.resize(probe.size() * 2);
    }
    return probe.size();
  }();
  return count;
}

CpuMask CpuMask::of_thread(pid_t thread) {
  CpuMask mask;
  mask.read(thread);
  return mask;
}

std::optional<CpuMask> CpuMask::of_ancestor(const std::function<bool(const std::string&)>& passes) {
  constexpr std::size_t parent_field = 4;
  for (std::int64_t process = getppid(); process > 0;) {
    const std::string name = std::to_string(process);
    if (passes("/proc/" + name)) {
      CpuMask mask = of_thread(static_cast<pid_t>(process));
      return mask.count() > 0 ? std::optional(mask) : std::nullopt;
    }
    process = support::process_status_field(name, parent_field).value_or(0);
  }
  return std::nullopt;
}

CpuMask CpuMask::everything() {
  CpuMask mask;
  std::fill(mask.words_.begin(), mask.words_.end(), ~Word{0});
  return mask;
}

void CpuMask::read(pid_t thread) {
  if (sched_getaffinity(thread, words_.size() * sizeof(Word), reinterpret_cast<cpu_set_t*>(words_.data())) !=
      0) {
    std::fill(words_.begin(), words_.end(), 0);
  }
}

void CpuMask::apply_to_caller() const {
  sched_setaffinity(0, words_.size() * sizeof(Word), reinterpret_cast<const cpu_set_t*>(words_.data()));
}

int CpuMask::count() const {
  int total = 0;
  for (const Word word : words_) total += word != 0 ? std::popcount(word) : 0;
  return total;
}

std::vector<int> CpuMask::cpus() const {
  std::vector<int> list;
  for (std::size_t cpu = 0; cpu < words_.size() * word_bits; ++cpu) {
    if (((words_[cpu / word_bits] >> (cpu % word_bits)) & 1U) != 0) list.push_back(static_cast<int>(cpu));
  }
  return list;
}

void CpuMask::remove(int cpu) { words_.at(cpu / word_bits) &= ~(Word{1} << (cpu % word_bits)); }

CpuMask& CpuMask::operator|=(const CpuMask& other) {
  for (std::size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
  return *this;
}

}  // namespace trine::detail
