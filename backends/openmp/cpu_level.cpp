#include "backends/openmp/cpu_level.hpp"

#include <array>
#include <stdexcept>
#include <vector>

#include <dlfcn.h>
#include <fmt/core.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "support/program_info.hpp"
#include "support/text.hpp"

namespace trine::openmp {
namespace {

#ifdef __x86_64__
constexpr CpuLevel levels[] = {{"baseline", kernels_baseline, cpu::trine_products_baseline,
                                trine_vector_routines_baseline, 'b', 16, "-march=x86-64"},
                               {"v3", kernels_v3, cpu::trine_products_v3, trine_vector_routines_v3, 'd', 32,
                                "-march=haswell -mtune=generic"},
                               {"v4", kernels_v4, cpu::trine_products_v4, trine_vector_routines_v4, 'e', 64,
                                "-march=skylake-avx512 -mprefer-vector-width=512"}};

std::size_t highest_supported() {
  const bool v3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                  __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
  const bool v4 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
  return v3 ? (v4 ? 2 : 1) : 0;
}
#else
constexpr CpuLevel levels[] = {{"baseline", kernels_baseline, cpu::trine_products_baseline,
                                trine_vector_routines_baseline, 'n', 16, ""}};

std::size_t highest_supported() { return 0; }
#endif

const CpuLevel& choose_level() {
  const std::string limit = support::setting("TRINE_CPU_LEVEL");
  if (limit.empty() || limit == "auto") return levels[highest_supported()];
  std::vector<std::string> names;
  for (const CpuLevel& level : levels) {
    if (limit == level.name) return levels[std::min(names.size(), highest_supported())];
    names.emplace_back(level.name);
  }
  throw std::runtime_error(
      fmt::format("TRINE_CPU_LEVEL: '{}' is not one of auto, {}", limit, support::join(names, ", ")));
}

}  // namespace

const CpuLevel& CpuLevel::chosen() {
  static const CpuLevel& level = choose_level();
  return level;
}

void* CpuLevel::vector_function(unsigned opcode, unsigned type) const {
  // Looked up by name, because older C libraries have few of these, or none.
  static void* const library = dlopen("libmvec.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr || !support::is_transcendental(opcode) || !support::is_floating(type))
    return nullptr;
  const support::OpcodeInfo& info = support::opcode_info[opcode];
  const std::string symbol =
      fmt::format("_ZGV{}N{}{}_{}{}", vector_abi, vector_bytes / support::type_info[type].size,
                  std::string(info.inputs, 'v'), info.name, type == TRINE_TYPE_f32 ? "f" : "");
  return kernels.improved(opcode, type, dlsym(library, symbol.c_str()));
}

bool CpuLevel::gathers_quickly() const {
#ifdef __x86_64__
  // Half-precision vectors mark Sapphire Rapids and later. Earlier ones have had their gathers slowed by a
  // security fix, and AMD's take twice as long as a loop.
  static const bool is_recent_xeon = [] {
    std::array<unsigned, 4> words{};
    return __builtin_cpu_is("intel") &&
           __get_cpuid_count(7, 0, words.data(), &words[1], &words[2], &words[3]) != 0 &&
           (words[3] >> 23U & 1U) != 0;
  }();
  return vector_bytes == 64 && is_recent_xeon;
#else
  return false;
#endif
}

std::string CpuLevel::description() const {
  const bool vector_math = vector_function(TRINE_OP_sin, TRINE_TYPE_f32) != nullptr;
  return fmt::format("level {} ({}-bit vectors), {} math", name, 8 * vector_bytes,
                     vector_math ? "vector" : "scalar");
}

}  // namespace trine::openmp
