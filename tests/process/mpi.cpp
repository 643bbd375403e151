#include <vector>

#include "tests/helpers.hpp"
#include "tests/process/command.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("mpi");

std::string on_ranks(int count, const std::string& command) {
  return run_bash("TRINE_BACKEND=" + default_device().name() + " " + mpirun(count) + command + " </dev/null");
}

Values heated_plate(int64_t side, int steps) {
  std::vector plate(side + 2, std::vector<double>(side + 2));
  for (int64_t row = 0; row < side / 2; ++row) {
    for (int64_t column = 0; column < row; ++column) plate[row + 1][column + 1] = 100;
  }
  for (int step = 0; step < steps; ++step) {
    const auto old = plate;
    for (int64_t i = 1; i <= side; ++i) {
      for (int64_t j = 1; j <= side; ++j)
        plate[i][j] = 0.2 * (old[i][j] + old[i - 1][j] + old[i + 1][j] + old[i][j - 1] + old[i][j + 1]);
    }
  }
  return generate(side * side, [&](int64_t place) { return plate[place / side + 1][place % side + 1]; });
}

TEST_CASE("the heat example gives the bits of a plain loop on 1, 2 and 4 ranks") {
  // In this many steps the heat reaches every band.
  const Values expected = heated_plate(101, 60);
  for (const int ranks : {1, 2, 4}) {
    const TemporaryDirectory directory;
    const std::string file = directory.path() + "/plate.npy";
    CHECK_HAS(on_ranks(ranks, program("examples/heat") + " 101 60 " + file),
              std::to_string(ranks) + " x " + default_device().name() + ": the hottest point is at ");
    CHECK_ARRAY(load(file), float64, {101, 101}, expected);
  }
}

TEST_CASE("arrays are sent, received and all-reduced") {
  CHECK_EQ(on_ranks(3, program("tests/trine-exchange")),
           default_device().uses_host_memory() ? "direct\ndirect\ndirect" : "staged\nstaged\nstaged");
}

TEST_CASE("the ranks of a host have no more threads between them than one process would") {
  if (default_device().name() != "openmp") return;
  const int threads = std::max(default_device().info().threads / 2, 1);
  const std::string share = std::to_string(threads);
  CHECK_EQ(on_ranks(2, "--bind-to none " + program("tests/trine-scenario") + " threads"),
           share + "\n" + share);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
