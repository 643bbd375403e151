// `run_script` gives the bits of launching its commands one by one.
#include <array>
#include <bit>
#include <deque>
#include <numeric>
#include <thread>

#include "tests/cuda/commands.hpp"
#include "tests/cuda/workload.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("scripts");

using namespace workload;

/// A script in which a piece joins the level before it. Parameter 1 is the block in which all addresses lie.
/// The other parameters are added to the scalars, in turn.
class Script {
 public:
  Script(std::vector<Command> commands, const void* block, uint32_t scalar_parameters = 1)
      : commands_(std::move(commands)), addends_(scalar_parameters) {
    for (const Command& command : commands_) {
      std::vector<trine_word>& words = words_.emplace_back();
      for (const void* address : command.data)
        words.push_back({reinterpret_cast<uint64_t>(address) - reinterpret_cast<uint64_t>(block), 1});
      words.push_back({command.scalar, 2 + views_.size() % scalar_parameters});
      views_.push_back({command.statement->prepared(), command.extents.data(), command.strides.data(),
                        words.data(), &words.back(), static_cast<uint8_t>(command.is_piece)});
    }
    cuda_.check(cuda_.table->prepare_script(cuda_.queue, views_.data(), views_.size(), 2 + scalar_parameters,
                                            &script_, &bytes_));
  }
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;
  ~Script() { cuda_.table->release_script(cuda_.queue, script_); }

  uint64_t bytes() const { return bytes_; }
  std::vector<uint64_t>& addends() { return addends_; }

  void run(const void* block, trine_queue* queue = CudaPlugin::instance().queue) const {
    std::vector<uint64_t> parameters{0, reinterpret_cast<uint64_t>(block)};
    parameters.insert(parameters.end(), addends_.begin(), addends_.end());
    cuda_.check(cuda_.table->run_script(queue, script_, parameters.data()));
  }

  /// In the block that it was made with.
  void launch_one_by_one() const {
    std::vector<Command> commands = commands_;
    for (std::size_t place = 0; place < commands.size(); ++place)
      commands[place].scalar += addends_[place % addends_.size()];
    launch_singly(commands);
  }

 private:
  const CudaPlugin& cuda_ = CudaPlugin::instance();
  std::vector<Command> commands_;
  std::vector<uint64_t> addends_;
  std::deque<std::vector<trine_word>> words_;
  std::vector<trine_script_command> views_;
  trine_script* script_ = nullptr;
  uint64_t bytes_ = 0;
};

void finish_compiling() {
  const CudaPlugin& cuda = CudaPlugin::instance();
  cuda.check(cuda.table->finish_compiling(cuda.queue));
}

/// Runs the commands as a script: before its kernels are compiled and after, with other scalars, and in the
/// memory of `twin`, which has the same contents.
void check_bits(const std::vector<Command>& commands, Workload& work, const Workload& twin,
                uint32_t scalar_parameters) {
  Script script(commands, work.memory(), scalar_parameters);
  const auto after_a_run_in = [&](const Workload& place) {
    return place.memory_after([&] { script.run(place.memory()); });
  };
  const auto one_by_one = [&] { return work.memory_after([&] { script.launch_one_by_one(); }); };
  const std::vector<uint8_t> early = after_a_run_in(work);
  const std::vector<uint8_t> expected = one_by_one();
  CHECK_NE(first_difference(work.memory_after([] {}), expected), -1);
  CHECK_EQ(first_difference(early, expected), -1);
  finish_compiling();
  CHECK_EQ(first_difference(after_a_run_in(work), expected), -1);
  CHECK_EQ(first_difference(after_a_run_in(twin), expected), -1);
  for (uint64_t& addend : script.addends()) addend = work.random().below(int64_t{1} << 50);
  CHECK_EQ(first_difference(after_a_run_in(twin), one_by_one()), -1);
}

/// A command of each statement comes first, so that all the scripts of a test share their kernel of steps.
std::vector<Command> preamble(Workload& work, const std::deque<Statement>& all) {
  std::vector<Command> commands;
  for (const Statement& statement : all) work.add_level(std::array{&statement}, 3, commands);
  return commands;
}

TEST_CASE("random scripts give the bits of single launches") {
  const std::deque<Statement> all = statements();
  Workload work(1);
  const Workload twin(1);
  const Script keeps_the_kernel(preamble(work, all), work.memory());
  for (const uint32_t scalar_parameters : {1, 3, 56, 57, 58, 400}) {
    CAPTURE(scalar_parameters);
    std::vector<Command> commands = preamble(work, all);
    const std::size_t first = commands.size();
    while (commands.size() < 500) commands.push_back(work.command(all[work.random().below(std::ssize(all))]));
    commands[first].is_piece = false;
    check_bits(commands, work, twin, scalar_parameters);
  }
}

TEST_CASE("levels of any width and size give those bits") {
  const std::deque<Statement> all = statements();
  Workload work(2, 1 << 19);
  const Workload twin(2, 1 << 19);
  const Script keeps_the_kernel(preamble(work, all), work.memory());
  for (const int64_t most_points : {2, 40, 300, 2500, 16'000, 45'000}) {
    CAPTURE(most_points);
    std::vector<Command> commands = preamble(work, all);
    for (const std::size_t width : {1, 2, 5, 17, 40, 600}) {
      std::vector<const Statement*> level(width);
      for (const Statement& statement : all) {
        // A level has this statement alone, or among others.
        const bool is_mixed = work.random().below(3) == 0;
        for (const Statement*& each : level)
          each = is_mixed ? &all[work.random().below(std::ssize(all))] : &statement;
        work.add_level(level, most_points, commands);
      }
    }
    check_bits(commands, work, twin, most_points == 40 ? 100 : 2);
  }
}

TEST_CASE("split sums of one level share no scratch memory, however many they are") {
  const Statement column_sums(1, 1, {f64, f64}, [](Builder& b, Program& program) {
    program.header.reduces_innermost = 0;
    b.store(0, sum_of(load(b, f64, 1)), {});
  });
  // Each command splits its rows eight ways, and together they need twice the scratch memory.
  constexpr int64_t count = 300;
  constexpr int64_t side = 512;
  std::vector<double> expected(2 * side + count + count * side);
  std::iota(expected.begin(), expected.end(), 0);
  const GpuVector x(expected);
  std::vector<Command> commands;
  for (int64_t number = 0; number < count; ++number) {
    const int64_t first = 2 * side + count + number * side;
    commands.push_back(
        {&column_sums, {side, side}, {x.data() + first, x.data() + number}, {1, 0, 1, 1}, 0, number > 0});
    for (int64_t column = 0; column < side; ++column)
      expected[first + column] = static_cast<double>(side * (number + column)) + side * (side - 1) / 2.0;
  }
  const Script script(commands, x.data());
  finish_compiling();
  script.run(x.data());
  CHECK(x.read() == expected);
}

/// Adds the scalar to each of `size` elements from `first` on.
Command addition(const Statement& statement, void* first, int64_t size, bool is_piece = false) {
  return {&statement, {size}, {first, first}, {1, 1}, std::bit_cast<uint64_t>(1.0), is_piece};
}

constexpr int64_t large = 2 * many;

/// A chain, a wide level, a level of large commands and a single one, over `3 * large` elements. They add 1
/// to `expected` wherever they add their scalar.
std::vector<Command> every_kind_of_launch(const Statement& statement, double* x,
                                          std::vector<double>& expected) {
  std::vector<Command> commands;
  const auto add = [&](int64_t first, int64_t size, bool is_piece) {
    commands.push_back(addition(statement, x + first, size, is_piece));
    for (double& element : std::span(expected).subspan(first, size)) ++element;
  };
  for (int64_t place = 0; place < 200; ++place) add(place, 50, false);
  for (int64_t place = 0; place < 500; ++place) add(place * 100, 90, place > 0);
  for (int64_t place = 0; place < 3; ++place) add(place * large, large - place, place > 0);
  add(7, large, false);
  return commands;
}

TEST_CASE("threads run one script on their own queues, and release it while runs wait") {
  const CudaPlugin& cuda = CudaPlugin::instance();
  const Statement step(1, 0, {f64, f64}, add_scalar);
  std::vector<double> expected(3 * large);
  constexpr int runs = 20;
  std::array<trine_queue*, 4> queues{cuda.queue, cuda.queue};
  for (trine_queue*& queue : std::span(queues).last(2))
    cuda.check(cuda.table->open_another(cuda.queue, &queue));
  std::deque<GpuVector<double>> blocks;
  while (blocks.size() < queues.size()) blocks.emplace_back(expected);
  cuda.check(cuda.table->synchronize(cuda.queue));
  uint64_t bytes = 0;
  {
    const Script script(every_kind_of_launch(step, blocks[0].data(), expected), blocks[0].data());
    bytes = script.bytes();
    finish_compiling();
    std::vector<std::thread> threads;
    threads.reserve(queues.size());
    for (std::size_t place = 0; place < queues.size(); ++place) {
      threads.emplace_back([&, place] {
        for (int run = 0; run < runs; ++run) script.run(blocks[place].data(), queues.at(place));
      });
    }
    for (std::thread& thread : threads) thread.join();
  }
  // These may be given the script's memory.
  std::deque<GpuVector<uint8_t>> others;
  for (uint64_t size = bytes; size > 1000; size -= size / 16) others.emplace_back(std::vector<uint8_t>(size));
  for (double& element : expected) element *= runs;
  for (std::size_t place = 0; place < queues.size(); ++place) {
    cuda.check(cuda.table->synchronize(queues.at(place)));
    CHECK(blocks[place].read() == expected);
  }
}

TEST_CASE("a script may be empty, or longer than its graphs") {
  const Statement step(1, 0, {f64, f64}, add_scalar);
  for (const int count : {0, 1, 2, 33'000}) {
    CAPTURE(count);
    const GpuVector x(std::vector<double>(many, 0));
    const Script script(std::vector(count, addition(step, x.data(), many)), x.data());
    finish_compiling();
    // Each run builds only some of the graphs.
    for (int run = 0; run < 5; ++run) script.run(x.data());
    CHECK(x.read() == std::vector(many, 5.0 * count));
  }
}

// The suite `stubs` counts this case's calls of the driver.
TEST_CASE("a script reports memory in proportion to its commands") {
  const Statement step(1, 0, {f64, f64}, add_scalar);
  const Statement total(0, 1, {f64, f64, f64}, update_and_sum);
  std::vector<double> counts(3 * large);
  const GpuVector x(counts);
  std::vector<Command> commands = every_kind_of_launch(step, x.data(), counts);
  commands.insert(commands.begin(), {&total, {64}, {x.data(), x.data() + 16, x.data() + 96}, {0, 1, 1}});
  Script script(commands, x.data());
  CHECK_LT(script.bytes(), 400 * commands.size());
  for (uint64_t run = 0; run < 10; ++run) {
    script.addends()[0] = run / 2;
    script.run(x.data());
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
