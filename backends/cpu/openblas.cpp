#include "backends/cpu/openblas.hpp"

#include <algorithm>
#include <atomic>
#include <initializer_list>
#include <stdexcept>
#include <utility>

#include <dlfcn.h>
#include <fmt/core.h>
#include <strings.h>

#include "backends/common/dependencies.hpp"
#include "backends/common/plugin_support.hpp"
#include "support/shared_library.hpp"
#include "support/text.hpp"

namespace trine::cpu {
namespace {

/// Whether the kernels of this name use the widest vectors that the processor has. A release that does not
/// know the processor takes those of a Pentium 4.
bool suits_processor([[maybe_unused]] const char* kernels) {
#ifdef __x86_64__
  const auto is_among = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* name) { return strcasecmp(name, kernels) == 0; });
  };
  if (is_among({"SkylakeX", "Cooperlake", "SapphireRapids"})) return true;
  if (__builtin_cpu_supports("avx512vl")) return false;
  return is_among({"Haswell", "Zen"}) || !__builtin_cpu_supports("avx2");
#else
  return true;
#endif
}

/// Throws unless it is a build that we can call.
struct Library {
  Library(const char* name, const char* name_prefix) : library("OpenBLAS", {name}), prefix(name_prefix) {
    // The OpenMP build would change the user's OpenMP settings and hang after fork; the serial one is not
    // thread-safe.
    constexpr int own_threads = 1;
    if (find<int()>("openblas_get_parallel")() != own_threads)
      throw std::runtime_error("OpenBLAS is not its pthreads build");
    if (options.find("USE64BITINT") != std::string::npos)
      throw std::runtime_error("OpenBLAS is built with 64-bit integers");
    // A build may leave out LAPACK, or some of the types.
    for (const char letter : {'s', 'd', 'c', 'z'}) {
      const bool is_real = letter == 's' || letter == 'd';
      for (const char* routine : {"getrf", "getrs", "potrf", "geqrf", "geev", "gesdd",
                                  is_real ? "orgqr" : "ungqr", is_real ? "syevd" : "heevd"})
        find<void()>(fmt::format("{}{}_", letter, routine));
    }
  }

  template <class Function>
  Function* find(const std::string& name) const {
    return library.find<Function>((prefix + name).c_str());
  }

  support::SharedLibrary library;
  std::string prefix;
  int (*get_threads)() = find<int()>("openblas_get_num_threads");
  void (*set_threads)(int) = find<void(int)>("openblas_set_num_threads");
  const char* kernels = find<const char*()>("openblas_get_corename")();
  std::string options = find<const char*()>("openblas_get_config")();
  std::mutex mutex;
};

/// The library's own fork handler, if it exports that, while no fork has begun since we loaded it.
std::atomic<int (*)()> end_threads{nullptr};

/// Either a library, or the reason for going without.
struct Search {
  Library* library = nullptr;
  std::string reason;
};

Search load() {
  const std::string choice = support::setting("TRINE_BLAS");
  if (choice == "eigen") return {nullptr, "TRINE_BLAS is eigen"};
  if (!choice.empty() && choice != "auto")
    throw std::runtime_error(fmt::format("TRINE_BLAS: '{}' is not auto or eigen", choice));
  // It sizes its pool for good from the mask under which it is loaded.
  plugin::host().begin_team();
  std::vector<std::string> reasons;
  // The first is PyPI's scipy-openblas32, and the last is Fedora's name for the pthreads build.
  for (const auto& [name, prefix] :
       {std::pair("libscipy_openblas.so", "scipy_"), {"libopenblas.so.0", ""}, {"libopenblasp.so.0", ""}}) {
    try {
      auto* loaded = new Library(name, prefix);
      // Its fork handler ends its threads, even in the middle of a call.
      plugin::host().renew_fork_handlers();
      if (!suits_processor(loaded->kernels)) {
        plugin::host().log(
            fmt::format("{} is not used for LU or Cholesky: its {} kernels are older than the processor",
                        name, loaded->kernels)
                .c_str());
      }
      end_threads =
          reinterpret_cast<int (*)()>(dlsym(dlopen(name, RTLD_NOW | RTLD_NOLOAD), "blas_thread_shutdown_"));
      return {loaded, ""};
    } catch (const std::runtime_error& reason) {
      plugin::host().log(fmt::format("{} is not used: {}", name, reason.what()).c_str());
      reasons.emplace_back(reason.what());
    }
  }
  plugin::host().log("large matrices are factorised without OpenBLAS");
  return {nullptr, support::join(reasons, "; ")};
}

const Search& search() {
  static const Search& done = *new Search(load());  // Arrays in globals may be used at exit.
  return done;
}

Library* library() { return search().library; }

}  // namespace

bool OpenBlas::available() { return library() != nullptr; }

bool OpenBlas::is_tuned() { return available() && suits_processor(library()->kernels); }

std::string OpenBlas::describe() {
  if (!available()) return "none, so factorisations use built-in code: " + search().reason;
  // The options begin with the name and the version.
  const std::string_view options = library()->options;
  return fmt::format("{} with {} kernels{}, {}", options.substr(0, options.find(' ', options.find(' ') + 1)),
                     library()->kernels, is_tuned() ? "" : " (too narrow for LU and Cholesky here)",
                     plugin::file_of(library()->get_threads));
}

void OpenBlas::before_fork() {
  if (const auto end = end_threads.exchange(nullptr)) end();
}

OpenBlas::OpenBlas(int threads) : lock_(library()->mutex), threads_before_(library()->get_threads()) {
  library()->set_threads(threads);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the library is loaded already
OpenBlas::~OpenBlas() { library()->set_threads(threads_before_); }

void* OpenBlas::find(const std::string& name) {
  return reinterpret_cast<void*>(library()->find<void()>(name));
}

void factorise_each(const trine_routine_call& call, const Means& means, OpenBlasUse use, double cost,
                    const std::function<int(const Job&)>& factorise) {
  const trine_factor_sizes& sizes = call.factor;
  const std::int64_t batch = sizes.batch;
  const std::int64_t side = std::min(sizes.rows, sizes.columns);
  const double elements =
      static_cast<double>(sizes.rows) * static_cast<double>(std::max(sizes.columns, sizes.extra));
  const double cost_of_each = 50 + cost * elements * static_cast<double>(side + 16);
  const auto run = [&](std::int64_t begin, std::int64_t end, const Team& team, const OpenBlas* openblas) {
    for (std::int64_t index = begin; index < end; ++index)
      static_cast<int*>(call.data[1])[index] = factorise({call, index, means.with(team), openblas});
  };
  // LAPACK counts its workspace, of several matrices, in 32 bits.
  if (!means.may_use_openblas || side < use.least_side || elements > 0x1p28 || !use.is_allowed()) {
    return means.team.for_each_problem(
        batch, cost_of_each,
        [&](std::int64_t begin, std::int64_t end, const Team& inner) { run(begin, end, inner, nullptr); });
  }
  const int threads = means.team.threads_for(cost_of_each);
  const bool worth_its_threads = elements >= 0x1p16;
  // The library has buffers for only so many callers at once.
  constexpr std::int64_t most_callers = 32;
  const std::int64_t callers = worth_its_threads && batch < threads ? 1 : std::min(batch, most_callers);
  const OpenBlas openblas(callers == 1 && worth_its_threads ? threads : 1);
  means.team.for_each_task(callers, cost_of_each * static_cast<double>(batch), [&](std::int64_t caller) {
    run(batch * caller / callers, batch * (caller + 1) / callers, Team(), &openblas);
  });
}

}  // namespace trine::cpu
