#include "backends/openmp/compiled/compiler.hpp"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <memory>
#include <system_error>
#include <vector>

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "backends/common/kernel_cache.hpp"
#include "backends/openmp/cpu_level.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace trine::openmp {
namespace {

using support::File;

std::string find_compiler() {
  std::string chosen = support::environment("TRINE_CC");
  const auto runs = [](const std::string& path) {
    return path.starts_with('/') && access(path.c_str(), X_OK) == 0;
  };
  if (runs(chosen)) return chosen;
  for (const std::string& name :
       chosen.empty() ? std::vector<std::string>{"cc", "gcc", "clang"} : std::vector{chosen}) {
    for (const std::string& directory : support::split(support::environment("PATH"), ":")) {
      if (std::string path = fmt::format("{}/{}", directory, name); runs(path)) return path;
    }
  }
  throw std::runtime_error(chosen.empty() ? "none of cc, gcc and clang is on the PATH"
                                          : fmt::format("TRINE_CC: '{}' is not a program", chosen));
}

std::vector<std::string> command(Effort effort) {
  return support::split(
      fmt::format("-O{} -ffp-contract=off -fno-math-errno -fno-trapping-math -fwrapv -fno-stack-protector "
                  "-w -pipe -fPIC -shared -nostdlib -s {}",
                  effort == Effort::loops ? 3 : 2, CpuLevel::chosen().compiler_flags),
      " ");
}

File memory_file(const std::string& contents) {
  File file(memfd_create("trine-kernel", MFD_CLOEXEC));
  if (file.descriptor() < 0) throw std::system_error(errno, std::generic_category(), "memfd_create");
  file.write(contents.data(), contents.size());
  lseek(file.descriptor(), 0, SEEK_SET);
  return file;
}

/// A private directory for one file, since linkers replace their output.
class OutputPlace {
 public:
  explicit OutputPlace(const std::string& base) {
    directory_ = (base.starts_with('/') ? base : "/tmp") + "/trine-XXXXXX";
    if (mkdtemp(directory_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), directory_);
  }
  OutputPlace(const OutputPlace&) = delete;
  OutputPlace& operator=(const OutputPlace&) = delete;
  ~OutputPlace() {
    unlink(path().c_str());
    rmdir(directory_.c_str());
  }
  std::string path() const { return directory_ + "/kernel.so"; }

 private:
  std::string directory_;
};

/// The list, ended by null, that `exec` takes.
std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Whether it succeeded, as far as can be told: the program may ignore or reap its children.
bool run(std::vector<std::string> words, std::vector<std::string> variables, const File& input,
         const File& log) {
  const std::vector<char*> arguments = pointers_to(words);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.descriptor(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, log.descriptor(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, log.descriptor(), STDERR_FILENO);
  // The compiler waits for children of its own, and must outlive a Ctrl-C that the program handles.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, arguments[0], &files, &attributes, arguments.data(), pointers_to(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category(), words[0]);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

std::string compile(const std::string& source, Effort effort, const Environment& environment) {
  plugin::host().log(("compiling\n" + source).c_str());
  const OutputPlace output(environment.temporary_directory);
  std::vector<std::string> words = command(effort);
  words.insert(words.begin(), compiler_path());
  words.insert(words.end(), {"-x", "c", "-", "-o", output.path()});
  const File log = memory_file("");
  std::string library = run(words, environment.variables, memory_file(source), log)
                            ? support::read_or_empty(output.path())
                            : "";
  if (library.empty()) {
    lseek(log.descriptor(), 0, SEEK_SET);
    throw std::runtime_error(fmt::format("{} failed:\n{}", compiler_path(), log.read_rest()));
  }
  plugin::host().count_compile();
  return library;
}

}  // namespace

const std::string& compiler_path() {
  static const std::string& path = *new std::string(find_compiler());  // A compile may be in flight at exit.
  return path;
}

Environment::Environment()
    : cache_directory(plugin::KernelCache::default_directory()),
      temporary_directory(support::environment("TMPDIR")) {
  compiler_path();  // Its first call searches the PATH.
  for (char* const* variable = environ; variable != nullptr && *variable != nullptr; ++variable)
    variables.emplace_back(*variable);
}

std::string compile_library(const std::string& source, Effort effort, const Environment& environment) {
  // Asking for its version would take as long as a short compile.
  struct stat compiler {};
  stat(compiler_path().c_str(), &compiler);
  const std::string key =
      fmt::format("{} {} {} {}\n{}", support::real_path(compiler_path()), compiler.st_size,
                  compiler.st_mtim.tv_sec, support::join(command(effort), " "), source);
  return plugin::KernelCache(environment.cache_directory).find_or_make(key, [&] {
    return compile(source, effort, environment);
  });
}

LoadedLibrary::LoadedLibrary(const std::string& bytes) {
  const File file = memory_file(bytes);
  // The loader takes a path that it has seen for the same library, and descriptors are reused. So each path
  // spells a new number, in steps that lead nowhere.
  static std::atomic<std::uint64_t> loaded{0};
  std::string path = "/proc/self/fd/";
  for (std::uint64_t number = ++loaded; number != 0; number /= 2) path += number % 2 != 0 ? "./" : "/";
  handle_ = dlopen((path + std::to_string(file.descriptor())).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) throw std::runtime_error(dlerror());
}

LoadedLibrary::~LoadedLibrary() { dlclose(handle_); }

void* LoadedLibrary::find(const char* name) const {
  void* symbol = dlsym(handle_, name);
  if (symbol == nullptr) throw std::runtime_error(dlerror());
  return symbol;
}

}  // namespace trine::openmp
