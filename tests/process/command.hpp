#pragma once

#include <array>
#include <cstdio>
#include <string>

#include <sys/wait.h>

#include "support/text.hpp"

namespace trine::test {

/// Under qemu-user, which adds a thread of its own to each process.
inline bool emulated() { return !support::environment("MESON_EXE_WRAPPER").empty(); }

/// TSan and qemu-user both end a child that starts a thread, if its parent had several.
inline bool forked_threads_work() {
#ifdef __SANITIZE_THREAD__
  return false;
#else
  return !emulated();
#endif
}

/// What a bash command printed, on both streams, followed by its status if that is not 0.
/// Our own variables are not passed on, and a command that hangs is stopped.
inline std::string run_bash(const std::string& command) {
  const std::string line =
      "env -u TRINE_BACKEND -u TRINE_NUM_THREADS -u TRINE_AFFINITY -u TRINE_JIT -u TRINE_LOG -u "
      "OMP_NUM_THREADS "
      "-u OMP_PROC_BIND -u OMP_PLACES timeout 600 bash 2>&1 <<'END'\n" +
      command + "\nEND";
  FILE* pipe = popen(line.c_str(), "r");
  if (pipe == nullptr) return "no shell";
  std::string output;
  std::array<char, 4096> piece{};
  while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), pipe))
    output.append(piece.data(), count);
  const int status = pclose(pipe);
  while (output.ends_with('\n')) output.pop_back();
  return status == 0 ? output : output + " [status " + std::to_string(WEXITSTATUS(status)) + "]";
}

inline std::string built(const std::string& path) { return "\"" TRINE_TEST_BUILD "/" + path + "\""; }

/// The words that start a program of this build, through the emulator if it is for another processor.
inline std::string program(const std::string& path) {
  return support::environment("MESON_EXE_WRAPPER") + " " + built(path);
}

/// The words that start a program on this many ranks.
inline std::string mpirun(int ranks) {
  // Open MPI 4 and 5 must be told that root, and more ranks than cores, are meant, and that there is no
  // network.
  return "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 "
         "OMPI_MCA_btl=^tcp PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe mpirun -n " +
         std::to_string(ranks) + " ";
}

/// Runs a scenario of scenarios.cpp, after whatever variables and launchers `prefix` has.
inline std::string run_scenario(const std::string& prefix, const std::string& name) {
  return run_bash(prefix + " " + program("tests/trine-scenario") + " " + name);
}

}  // namespace trine::test

#define CHECK_HAS(text, part)                                    \
  do {                                                           \
    const auto whole = std::string(text);                        \
    CHECK_MESSAGE(whole.find(part) != std::string::npos, whole); \
  } while (false)
