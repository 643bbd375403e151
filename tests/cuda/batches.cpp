// `launch_batch` gives the bits of launching its commands one by one.
#include <algorithm>
#include <bit>
#include <deque>
#include <numeric>

#include "tests/cuda/commands.hpp"
#include "tests/cuda/workload.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("batches");

using namespace workload;

TEST_CASE("a run of dependent elements shares a few launches") {
  const Statement step(1, 0, {f64, f64}, add_scalar);
  std::vector<double> expected(201);
  const GpuVector x(expected);
  std::vector<Command> commands;
  for (int i = 1; i <= 200; ++i) {
    commands.push_back(
        {&step, {1}, {x.data() + i, x.data() + i - 1}, {0, 0}, std::bit_cast<uint64_t>(1.0 * i)});
    expected[i] = i * (i + 1) / 2.0;
  }
  CHECK_GE(launch_batch(CudaPlugin::instance().queue, commands), 190);
  CHECK(x.read() == expected);
}

// The suite `stubs` counts this case's calls of the driver.
TEST_CASE("a repeated batch of large commands shares no launch") {
  const Statement step(1, 0, {f64, f64}, add_scalar);
  const GpuVector x(std::vector<double>(many, 0));
  std::vector<Command> commands(5, {&step, {many}, {x.data(), x.data()}, {1, 1}});
  for (int turn = 0; turn < 10; ++turn) {
    commands[2].scalar = std::bit_cast<uint64_t>(1.0 * turn);
    CHECK_EQ(launch_batch(CudaPlugin::instance().queue, commands), 0);
  }
}

TEST_CASE("a sum may update an array in place") {
  const CudaPlugin& cuda = CudaPlugin::instance();
  const Statement statement(0, 1, {f64, f64, f64}, update_and_sum);
  for (const int64_t size : {many, int64_t{1}, int64_t{7}, int64_t{64}, many}) {
    std::vector<double> rising(size + 1);
    std::iota(rising.begin(), rising.end(), 0);
    const GpuVector x(rising);
    const GpuVector zeros(std::vector<double>(size, 0));
    const GpuVector total(std::vector<double>(1, 0));
    const Command halve{
        &statement, {size}, {total.data(), x.data(), zeros.data()}, {0, 1, 1}, std::bit_cast<uint64_t>(2.0)};
    launch_batch(cuda.queue, std::vector(16, halve));
    for (double& element : std::span(rising).first(size)) element *= 0x1p-16;
    CHECK(x.read() == rising);
    CHECK_EQ(total.read()[0], static_cast<double>(size * (size - 1)) * 0x1p-16);
    cuda.check(cuda.table->finish_compiling(cuda.queue));
  }
}

TEST_CASE("random batches give the bits of single launches") {
  const CudaPlugin& cuda = CudaPlugin::instance();
  const std::deque<Statement> all = statements();
  for (uint64_t seed = 1; seed <= 24; ++seed) {
    CAPTURE(seed);
    Workload work(seed);
    std::vector<Command> commands;
    while (commands.size() < 150) commands.push_back(work.command(all[work.random().below(std::ssize(all))]));
    const auto expected = work.memory_after([&] { launch_singly(commands); });
    CHECK_NE(first_difference(work.memory_after([] {}), expected), -1);
    // By now all the programs have been launched often enough to be compiled.
    if (seed == 4) cuda.check(cuda.table->finish_compiling(cuda.queue));
    const auto in_batches = [&] { CHECK_GT(work.launch_in_batches(cuda.queue, commands, 100), 0); };
    CHECK_EQ(first_difference(work.memory_after(in_batches), expected), -1);
  }
}

TEST_CASE("loops give those bits wherever their batches are cut, and however their arguments move") {
  const CudaPlugin& cuda = CudaPlugin::instance();
  const std::deque<Statement> all = statements();
  Workload work(100);
  // These have more chains of kernels than there are graphs.
  for (int loop = 0; loop < 30; ++loop) {
    CAPTURE(loop);
    std::vector<Command> body;
    for (int64_t left = 1 + work.random().below(7); left > 0; --left)
      body.push_back(work.command(all[work.random().below(std::ssize(all))]));
    std::vector<Command> commands;
    while (commands.size() < 400) {
      for (Command& command : body) {
        if (work.random().below(8) == 0) command = work.command(*command.statement);
        command.is_piece = false;
        commands.push_back(command);
      }
    }
    const auto in_batches = [&] { work.launch_in_batches(cuda.queue, commands, loop % 2 == 0 ? 200 : 6); };
    CHECK_EQ(
        first_difference(work.memory_after(in_batches), work.memory_after([&] { launch_singly(commands); })),
        -1);
  }
}

TEST_CASE("a program may be released while its commands wait in another queue") {
  const CudaPlugin& cuda = CudaPlugin::instance();
  trine_queue* other = nullptr;
  cuda.check(cuda.table->open_another(cuda.queue, &other));
  std::vector<double> expected(many);
  const GpuVector x(expected);
  for (int round = 1; round <= 4; ++round) {
    // The programs differ, though each may get the address of the one before it.
    const Statement add_round(1, 0, {f64, f64},
                              [&](Builder& b, Program&) { b.store(0, load(b, f64, 1) + round, {}); });
    std::vector<Command> commands;
    for (int place = 0; place < 200; ++place) {
      const int64_t size = place % 5 == 0 ? many : 10;
      commands.push_back({&add_round, {size}, {x.data(), x.data()}, {1, 1}});
      for (double& element : std::span(expected).first(size)) element += round;
    }
    launch_batch(other, commands);
  }
  cuda.check(cuda.table->synchronize(other));
  CHECK(x.read() == expected);
}

TEST_CASE("the small blocks of one batch serve the next") {
  const CudaPlugin& cuda = CudaPlugin::instance();
  const auto addresses = [&] {
    std::vector<std::pair<void*, std::size_t>> blocks;
    for (std::size_t bytes = 1; bytes < 100'000; bytes += 1 + bytes / 20) {
      cuda.check(cuda.table->allocate(cuda.queue, bytes, &blocks.emplace_back(nullptr, bytes).first));
    }
    std::ranges::sort(blocks);
    std::vector<void*> starts;
    starts.reserve(blocks.size());
    for (const auto& [address, bytes] : blocks) starts.push_back(address);
    for (std::size_t i = 1; i < blocks.size(); ++i)
      CHECK_GE(static_cast<char*>(starts[i]) - static_cast<char*>(starts[i - 1]), blocks[i - 1].second);
    for (const auto& [address, bytes] : blocks) cuda.table->deallocate(cuda.queue, address, bytes);
    return starts;
  };
  cuda.check(cuda.table->trim(cuda.queue));
  const std::vector<void*> first = addresses();
  CHECK(addresses() == first);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
