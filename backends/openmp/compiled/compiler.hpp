#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace trine::openmp {

/// The C compiler's path: TRINE_CC, or the first of cc, gcc and clang on the PATH. Throws if there is none.
const std::string& compiler_path();

/// What a compile needs of the environment. The thread that asks for the compile copies it, since the program
/// may change its variables while another thread reads them. Throws if there is no compiler.
struct Environment {
  Environment();

  std::string cache_directory;
  std::string temporary_directory;
  std::vector<std::string> variables;
};

/// Code that is written in vectors already gains nothing from the slower passes that transform loops.
enum class Effort : std::uint8_t { usual, loops };

/// A shared library for the chosen CPU level, from the disk cache if it is there. Throws with the compiler's
/// log.
std::string compile_library(const std::string& source, Effort effort, const Environment& environment);

/// A shared library that is loaded from its bytes, so that no file can change under it.
class LoadedLibrary {
 public:
  explicit LoadedLibrary(const std::string& bytes);
  LoadedLibrary(const LoadedLibrary&) = delete;
  LoadedLibrary& operator=(const LoadedLibrary&) = delete;
  ~LoadedLibrary();

  void* find(const char* name) const;

 private:
  void* handle_ = nullptr;
};

}  // namespace trine::openmp
