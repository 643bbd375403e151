#include "tests/helpers.hpp"
#include "tests/process/command.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("programs");

/// Starts a command on the backend under test.
std::string here() { return "TRINE_BACKEND=" + default_device().name() + " "; }

TEST_CASE("motion") {
  const auto motion = [](const std::string& before, const std::string& after) {
    return run_bash(here() + program("examples/motion") + " \"" + data_file(before) + "\" \"" +
                    data_file(after) + "\"");
  };
  CHECK_HAS(motion("motion_before", "motion_after"),
            "17.973856% on " + default_device().name() + ": 1 launch, 8 bytes of temporaries");
  CHECK_HAS(motion("motion_before", "motion_before"), "0.000000%");
  CHECK_HAS(motion("motion_before", "float32"), "but are uint8 (2, 3) and float32 (2, 3) [status 1]");
  CHECK_HAS(motion("motion_before", "absent"), "No such file or directory [status 1]");
}

TEST_CASE("motion in a video holds two frames, however many pass") {
  const auto watch = [](const std::string& bytes, const std::string& size) {
    // A frame of one pixel has three bytes, and 'Z' - 'A' is 25 of 255 levels.
    return run_bash("yes AAAZZZ | tr -d '\\n' | head -c " + bytes + " | " + here() +
                    program("examples/motion") + " --video " + size + " 2>&1 | uniq -c | sed 's/^ *//'");
  };
  CHECK_EQ(watch("30000", "1 1"), "9999 9.803922%\n1 10000 frames in at most 14 bytes");
  CHECK_EQ(watch("4", "1 1"), "1 motion: the video ends inside frame 2");
  CHECK_EQ(watch("3", "1 -1"), "1 motion: '-1' is not a width or a height");
}

TEST_CASE("beamform") {
  const TemporaryDirectory directory;
  const std::string command = "cd " + directory.path() + "; " + here() + program("examples/beamform") +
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
  CHECK_EQ(run_bash(here() + program("examples/escape_time")),
           "area on " + default_device().name() + ": 1.5206");
}

TEST_CASE("thrust") {
  if (!run_bash("test -e " + built("libtrine-backend-cuda.so")).empty()) return;
  // The sum of the integers below 4,000,000 is the only thing that crosses to the host.
  CHECK_EQ(
      run_bash(here() + program("examples/thrust")),
      "thrust on " + default_device().name() + ": the roots sum to 7999998000000, and 8 bytes were copied");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
