// The public headers under other compilers and standards than the build's.
#include <algorithm>

#include "tests/helpers.hpp"
#include "tests/process/command.hpp"

namespace trine::test {
namespace {

constexpr auto includes = " -I\"" TRINE_TEST_SOURCE "/core/include\" ";

/// What the compiler says to tests/package/headers.cpp, after every public header that has what it needs.
std::string compile_headers(const std::string& compiler, const TemporaryDirectory& directory) {
  return run_bash("cd " + directory.path() + "; ls \"" TRINE_TEST_SOURCE "/core/include/trine\" | " +
                  "sed '/mpi/d; s|.*|#include <trine/&>|' >all.hpp; " + compiler +
                  " -std=c++20 -include all.hpp" + includes +
                  "$(pkg-config --cflags eigen3 | sed 's/-I/-isystem /') \"" TRINE_TEST_SOURCE
                  "/tests/package/headers.cpp\"");
}

TEST_SUITE_BEGIN("compilers");

TEST_CASE("an older standard stops the compiler with an error that says what to do") {
  for (const std::string compiler : {"c++ -std=c++17", "clang++ -std=c++11"}) {
    for (const std::string header : {"trine", "kernel", "mdspan"}) {
      std::string command = "echo '#include <trine/" + header + ".hpp>' | ";
      const std::string errors = run_bash(command.append(compiler).append(includes) +
                                          "-fsyntax-only -x c++ - 2>&1 | grep ' error: '");
      CHECK_HAS(errors.substr(0, errors.find('\n')), "Trine needs C++20: compile with -std=c++20 or later");
      // The second is the one that stops it.
      CHECK_EQ(std::ranges::count(errors, '\n'), 1);
    }
  }
}

TEST_CASE("Clang has no warning for any header") {
  const std::string strictly = " -fsyntax-only -Wall -Wextra -Wpedantic";
  CHECK_EQ(compile_headers("clang++" + strictly, TemporaryDirectory()), "");
  CHECK_EQ(run_bash("clang -std=c11 -x c" + strictly + includes +
                    "\"" TRINE_TEST_SOURCE "\"/core/include/trine/{trine,plugin,reference}.h"),
           "");
}

TEST_SUITE_END();

TEST_SUITE_BEGIN("nvcc");

TEST_CASE("nvcc has no warning for any header, and the program is right") {
  const TemporaryDirectory directory;
  // Two of these flags are for the warnings of Eigen's own headers.
  CHECK_EQ(compile_headers("\"$CUDACXX\" -x cu -Wno-deprecated-gpu-targets --expt-relaxed-constexpr "
                           "-diag-suppress 20012 -Xcompiler "
                           "-Wall,-Wextra -ltrine -L" +
                               built(""),
                           directory),
           "");
  CHECK_EQ(run_bash("LD_LIBRARY_PATH=" + built("") + " TRINE_BACKEND=" + default_device().name() + " " +
                    directory.path() + "/a.out"),
           "");
}

TEST_CASE("a CMake project with a .cu file installs itself with Trine, is moved, and runs on every backend") {
  const TemporaryDirectory directory;
  std::string names;
  std::string expected;
  for (const BackendInfo& backend : backends()) {
    if (backend.devices.empty()) continue;
    names += " " + backend.name;
    expected += "thrust on " + Device(backend.name).name() + ": the roots sum to 7999998000000\n";
  }
  CHECK_EQ(run_bash("cd " + directory.path() + "; meson install -C " + built("") +
                    " --no-rebuild --destdir \"$PWD/staged\" >log; bash \"" TRINE_TEST_SOURCE
                    "/tests/package/use_cuda.sh\" staged" +
                    names + " 2>&1 | sed 's/, and .* copied//'") +
               "\n",
           expected);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
