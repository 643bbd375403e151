#include "tests/helpers.hpp"
#include "tests/process/command.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("programs");

/// Starts a command on the backend under test.
std::string here() { return "TRINE_BACKEND=" + default_device().name() + " "; }

TEST_CASE("motion") {
  const auto motion = [](const std::string& before, const std::string& after) {
    return run_bash(here() + built("examples/motion") + " \"" + data_file(before) + "\" \"" +
                    data_file(after) + "\"");
  };
  CHECK_HAS(motion("motion_before", "motion_after"),
            "17.973856% on " + default_device().name() + ": 1 launch, 8 bytes of temporaries");
  CHECK_HAS(motion("motion_before", "motion_before"), "0.000000%");
  CHECK_HAS(motion("motion_before", "float32"), "but are uint8 (2, 3) and float32 (2, 3) [status 1]");
  CHECK_HAS(motion("motion_before", "absent"), "No such file or directory [status 1]");
}

TEST_CASE("beamform") {
  const TemporaryDirectory directory;
  const std::string command = "cd " + directory.path() + "; " + here() + built("examples/beamform") +
                              " data.npy index.npy coef.npy out.npy";
  save(directory.path() + "/data.npy", make(complex64, {Exact(1, 2), Exact(3, -1), Exact(0, 5)}));
  save(directory.path() + "/coef.npy", make(float32, {1, 2, 0.5, 4}, {2, 2}));
  for (const DType dtype : {int32, int64}) {
    save(directory.path() + "/index.npy", make(dtype, {0, 1, 2, -3}, {2, 2}));
    CHECK_EQ(run_bash(command),
             "complex64 (2,) on " + default_device().name() + ": 1 launch, 0 bytes of temporaries");
    CHECK_ARRAY(load(directory.path() + "/out.npy"), complex64, {Exact(1, 4.5), Exact(10, 6)});
  }
  save(directory.path() + "/index.npy", make(int32, {0, 1, 2, 3}, {2, 2}));
  CHECK_EQ(run_bash(command), "beamform: subscript: index 3 is out of range for axis 0 of size 3 [status 1]");
}

TEST_CASE("escape_time") {
  // NumPy counts 15,206 points inside.
  CHECK_EQ(run_bash(here() + built("examples/escape_time")),
           "area on " + default_device().name() + ": 1.5206");
}

TEST_CASE("a kernel that cannot be traced does not compile, and the compiler says what to write") {
  if (default_device().name() != "serial") return;
  const TemporaryDirectory directory;
  const auto complaint = [&](const std::string& call) {
    const std::string file =
        directory.write("bad.cpp", "#include <trine/kernel.hpp>\nvoid f(trine::Array x) { " + call + "; }\n");
    return run_bash("c++ -std=c++20 -fsyntax-only -I\"" TRINE_TEST_SOURCE "/core/include\" " + file);
  };
  CHECK_EQ(complaint("trine::kernel(\"k\", [](auto i, auto a) { a(i) = 1; })({3}, x)"), "");
  CHECK_HAS(complaint("trine::kernel(\"k\", [](auto i, auto a) { if (i > 0) a(i) = 1; })({3}, x)"),
            "Use trine::if_");
  CHECK_HAS(complaint("trine::kernel(\"k\", [](auto i, auto a) { a[i]; })({3}, x)"),
            "Index with parentheses");
  CHECK_HAS(complaint("trine::kernel(\"k\", [](auto i) {})({3}, x)"), "one to three indices");
  CHECK_HAS(complaint("trine::vectorize([](auto v) { trine::while_(v > 0, [] {}); return v; })(x)"),
            "its condition as a lambda");
}

TEST_CASE("an installed copy, once moved, serves pkg-config, CMake, C and the trine command") {
  const TemporaryDirectory directory;
  const std::string output =
      run_bash(here() + "bash \"" TRINE_TEST_SOURCE "/tests/package/use_installed.sh\" " + built("") + " " +
               directory.path());
  const std::string sample = default_device().name() + " 1.30117e+06\n";
  CHECK_EQ(output, sample + sample + sample + "default   " + default_device().name() + "\nvault passed");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
