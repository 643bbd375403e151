#include "tests/helpers.hpp"
#include "tests/process/command.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("selection");

std::string chosen(const std::string& variables) { return run_scenario(variables, "default-device"); }

TEST_CASE("loading the library starts nothing") {
  CHECK_EQ(run_scenario("", "untouched"), std::to_string(emulated() ? 2 : 1) + " thread; no CUDA");
}

TEST_CASE("TRINE_BACKEND chooses, and auto takes the best that can run") {
  CHECK_EQ(chosen("TRINE_BACKEND=' Serial '"), "serial 10");
  const std::vector<BackendInfo> all = backends();
  const std::string best =
      (!all[0].devices.empty() ? all[0] : (!all[1].devices.empty() ? all[1] : all[2])).devices[0];
  for (const std::string variables : {"", "TRINE_BACKEND=", "TRINE_BACKEND=AUTO"})
    CHECK_EQ(chosen(variables), best + " 10");
  CHECK_EQ(chosen("CUDA_VISIBLE_DEVICES="), all[1].devices.empty() ? "serial 10" : "openmp 10");
}

TEST_CASE("the ranks on a host take its devices in turn, unless one is named") {
  const auto of_three = [](const std::string& variables) {
    return chosen("TRINE_BACKEND=queued TRINE_PLUGIN_PATH=" + built("tests") + " " + variables);
  };
  CHECK_EQ(of_three(""), "queued:0 10");
  CHECK_EQ(of_three("OMPI_COMM_WORLD_LOCAL_RANK=4 OMPI_COMM_WORLD_LOCAL_SIZE=8"), "queued:1 10");
  CHECK_EQ(of_three("MPI_LOCALRANKID=2 MPI_LOCALNRANKS=3"), "queued:2 10");
  CHECK_EQ(of_three("MPI_LOCALRANKID=2 MPI_LOCALNRANKS=3 TRINE_BACKEND=queued:1"), "queued:1 10");
  CHECK_EQ(of_three("MPI_LOCALRANKID=-2 MPI_LOCALNRANKS=3"), "queued:0 10");
  const std::string slurm = "SLURM_STEP_TASKS_PER_NODE='1(x2),3' SLURM_NODEID=2 SLURM_LOCALID=2";
  CHECK_EQ(of_three(slurm), "queued:2 10");
  CHECK_EQ(of_three(slurm + " MV2_COMM_WORLD_LOCAL_RANK=1 MV2_COMM_WORLD_LOCAL_SIZE=2"), "queued:1 10");
}

TEST_CASE("a backend that cannot run is an error, never a fallback") {
  const std::string hidden = chosen("CUDA_VISIBLE_DEVICES= TRINE_BACKEND=cuda");
  CHECK_HAS(hidden, "TRINE_BACKEND: cannot use 'cuda': ");
  CHECK_HAS(hidden, "serial [status 1]");
  CHECK_HAS(chosen("TRINE_BACKEND=cuda:99"), "cannot use 'cuda:99'");
  CHECK_HAS(chosen("TRINE_BACKEND=opencl"), "there is no libtrine-backend-opencl.so");
}

TEST_CASE("plug-ins come from TRINE_PLUGIN_PATH, and never from the working directory") {
  const TemporaryDirectory directory;
  const std::string setup = "cd " + directory.path() + "; cp " + built("libtrine-backend-serial.so") +
                            " libtrine-backend-mine.so\n";
  CHECK_EQ(chosen(setup + "TRINE_BACKEND=mine TRINE_PLUGIN_PATH=/nowhere:" + directory.path()), "mine 10");
  CHECK_HAS(chosen(setup + "TRINE_BACKEND=mine TRINE_PLUGIN_PATH=.::"),
            "there is no libtrine-backend-mine.so");

  const std::string variables = "TRINE_PLUGIN_PATH=" + directory.path() + ":" + built("tests");
  directory.write("libtrine-backend-text.so", "This is not a library.");
  CHECK_HAS(chosen(variables + " TRINE_BACKEND=text"), "libtrine-backend-text.so: file too short");
  CHECK_HAS(chosen(variables + " TRINE_BACKEND=faulty TRINE_TEST_VERSION=999"),
            "libtrine-backend-faulty.so has interface version 999");
}

TEST_CASE("a device that cannot be opened is not called usable") {
  const std::string error = chosen("TRINE_BACKEND=faulty TRINE_PLUGIN_PATH=" + built("tests"));
  CHECK_HAS(error, "cannot use 'faulty': the device is busy. Usable here: ");
  CHECK_EQ(error.find("faulty"), error.rfind("faulty"));
}

TEST_CASE("the host refuses more than it has, even if none of it has been touched") {
  const Device host("serial");
  std::vector<Array> blocks;
  const auto exhaust = [&] {
    while (blocks.size() < 11) blocks.push_back(empty(host.info().total_bytes / 10, uint8, host));
  };
  CHECK_ERROR(exhaust(), MemoryError, "do not fit in the memory of serial");
  blocks.clear();
  CHECK_ARRAY(ones(1, uint8, host), uint8, {1});
}

TEST_CASE("trine info gives each backend's state") {
  const std::string info =
      run_bash("CUDA_VISIBLE_DEVICES= TRINE_AFFINITY=keep " + program("tools/trine") + " info");
  CHECK_HAS(info, "cuda      unusable: ");
  CHECK_HAS(info, "serial    scalar reference interpreter, 1 thread");
  CHECK_HAS(info, "unchanged: TRINE_AFFINITY is keep");
  CHECK_HAS(run_bash(program("tools/trine") + " frobnicate"), "[status 2]");
}

TEST_CASE("TRINE_LOG shows each new program") {
  CHECK_HAS(chosen("TRINE_LOG=no TRINE_BACKEND=serial"), "TRINE_LOG: 'no' is not 1 or 0");
  CHECK_HAS(chosen("TRINE_LOG=1 TRINE_BACKEND=serial"),
            "serial: new program for sum\naxes: 0 kept, 1 reduced (innermost)");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
