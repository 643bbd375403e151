// What users compile against. These need this machine's own compiler, and a build without sanitizers.
#include "tests/helpers.hpp"
#include "tests/process/command.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("installed");

TEST_CASE("a kernel that cannot be traced does not compile, and the compiler says what to write") {
  if (default_device().name() != "serial") return;
  const TemporaryDirectory directory;
  const auto complaint = [&](const std::string& call) {
    const std::string file =
        directory.write("bad.cpp", "#include <trine/kernel.hpp>\nvoid f(trine::Array x) { " + call + "; }\n");
    return run_bash("c++ -std=c++20 -fsyntax-only -I\"" TRINE_TEST_SOURCE "/core/include\" " + file);
  };
  CHECK_EQ(complaint("trine::kernel(\"k\", [](auto i, auto a) { a(i) = 1; })({3}, x)"), "");
  // The compiler reports each of these, so one run serves for all.
  const std::string all = complaint(R"(
      trine::kernel("k", [](auto i, auto a) { if (i > 0) a(i) = 1; })({3}, x);
      trine::kernel("k", [](auto i, auto a) { a[i]; })({3}, x);
      trine::kernel("k", [](auto i) {})({3}, x);
      trine::kernel("k", [](int i, auto a) { a(i) = 1; })({3}, x);
      trine::vectorize([](auto v) { trine::while_(v > 0, [] {}); return v; })(x);
      trine::vectorize([](auto v) { trine::if_(v > 0, [&] { return v + 100; }); return v; })(x))");
  for (const char* advice : {"Use trine::if_", "Index with parentheses", "one to six indices",
                             "has the wrong type", "its condition as a lambda", "returns would be lost"}) {
    CHECK_HAS(all, advice);
  }
}

TEST_CASE("an installed copy, once moved, serves pkg-config, CMake, C and the trine command") {
  const TemporaryDirectory directory;
  const std::string output = run_bash("TRINE_BACKEND=" + default_device().name() +
                                      " bash \"" TRINE_TEST_SOURCE "/tests/package/use_installed.sh\" " +
                                      built("") + " " + directory.path());
  const std::string sample = default_device().name() + " 1.30117e+06\n";
  CHECK_EQ(output,
           sample + sample + sample + sample + "default   " + default_device().name() + "\nvault passed");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
