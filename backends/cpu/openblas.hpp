// OpenBLAS and the LAPACK inside it, loaded on first use if they are installed.
#pragma once

#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "backends/cpu/routines.hpp"

namespace trine::cpu {

/// While it lives, the caller's threads have the library to themselves, set to this many threads.
class OpenBlas {
 public:
  /// Whether it is installed, and TRINE_BLAS allows it. Throws for a bad value of that variable.
  static bool available();
  /// Whether it is available, with kernels that are made for this processor.
  static bool is_tuned();
  /// Its version, kernels and file, or why there is none.
  static std::string describe();
  /// A fork that was already waiting when the library was loaded does not run the library's handler, and the
  /// child would wait for threads that it does not have. This ends them.
  static void before_fork();

  explicit OpenBlas(int threads);
  OpenBlas(const OpenBlas&) = delete;
  OpenBlas& operator=(const OpenBlas&) = delete;
  ~OpenBlas();

  /// Calls the Fortran routine whose name is T's letter and then `name`. Numbers and letters are given by
  /// value.
  template <class T, class... Arguments>
  void call(std::string_view name, Arguments... arguments) const {
    const char letter = (is_complex<T> ? "cz" : "sd")[sizeof(RealOf<T>) == 8];
    // Fortran takes the length of each letter argument at the end. Spare ones do no harm.
    using Function = void (*)(decltype(address(arguments))..., std::size_t, std::size_t);
    reinterpret_cast<Function>(find(letter + std::string(name) + '_'))(address(arguments)..., 1, 1);
  }

 private:
  template <class Argument>
  static const void* address(const Argument& argument) {
    static_assert(!std::is_same_v<Argument, std::int64_t>, "its integers have 32 bits");
    if constexpr (std::is_pointer_v<Argument>) {
      return argument;
    } else {
      return &argument;
    }
  }
  static void* find(const std::string& name);

  std::unique_lock<std::mutex> lock_;
  int threads_before_;
};

/// LAPACK's routines say how much workspace they want when they are called with a size of -1.
/// Calls `run(work, size)` to ask, and again to do it. `spare` more elements may be read.
template <class T, class Run>
void with_workspace(std::int64_t spare, const Run& run) {
  T wanted{};
  run(&wanted, -1);
  // A size in single precision may have been rounded down.
  const int size = static_cast<int>(static_cast<double>(std::real(wanted)) * 1.000001) + 1;
  std::vector<T> work(size + spare);
  run(work.data(), size);
}

/// One matrix of a batch, and what may be used on it.
struct Job {
  const trine_routine_call& call;
  std::int64_t index;
  const Means& means;
  const OpenBlas* openblas;  ///< Null unless it is to be used.

  template <class T>
  Matrix<T> matrix() const {
    return matrix_of<T>(call, 0, index, call.factor.rows, call.factor.columns);
  }
};

/// When a factorisation goes to OpenBLAS.
struct OpenBlasUse {
  std::int64_t least_side;  ///< Of the matrix's shorter side.
  bool (*is_allowed)();
};

/// Runs a factorisation on each matrix, and stores the status that it returns. `cost` is per element and per
/// step of the shorter side.
void factorise_each(const trine_routine_call& call, const Means& means, OpenBlasUse use, double cost,
                    const std::function<int(const Job&)>& factorise);

}  // namespace trine::cpu
