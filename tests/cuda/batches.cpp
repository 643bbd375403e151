// `launch_batch` gives the bits of launching its commands one by one.
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <deque>
#include <numeric>
#include <set>

#include "support/program_info.hpp"
#include "tests/cuda/commands.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("batches");

using ir::Builder, ir::Expr, ir::Program, ir::State;
constexpr trine_type f64 = TRINE_TYPE_f64;
constexpr trine_type f32 = TRINE_TYPE_f32;
constexpr trine_type i64 = TRINE_TYPE_i64;
constexpr trine_type i32 = TRINE_TYPE_i32;
constexpr trine_type i16 = TRINE_TYPE_i16;
constexpr trine_type u8 = TRINE_TYPE_u8;

Expr load(Builder& b, trine_type type, uint32_t operand, uint32_t part = 0) {
  return b.emit(TRINE_OP_load, type, 0, operand, part);
}
Expr scalar(Builder& b, trine_type type) { return ir::cast(b.emit(TRINE_OP_scalar, f64), type); }
Expr gather(trine_type type, uint32_t operand, Expr offset) {
  return offset.builder->emit(TRINE_OP_gather, type, offset.id, operand);
}
void scatter(uint32_t operand, Expr offset, Expr value, trine_update update = TRINE_UPDATE_STORE) {
  value.builder->emit(TRINE_OP_scatter, value.type, offset.id, value.id, TRINE_TARGET(operand, 0U, update));
}
Expr sum_of(Expr x) {
  return x.builder->reduce(
      {{x, 0}}, [](const State& l, const State& r) { return State{l[0] + r[0]}; }, true)[0];
}
void make_aligned(Program& program, std::initializer_list<int> operands) {
  program.header.row_multiple = 16;
  for (const int operand : operands) {
    program.operands[operand].walk = TRINE_WALK_CONTIGUOUS;
    program.operands[operand].aligned = 1;
  }
}

void add_scalar(Builder& b, Program& /*program*/) { b.store(0, load(b, f64, 1) + scalar(b, f64), {}); }

/// Operand 1 becomes half the sum of itself and operand 2, and operand 0 the scalar times its total.
void update_and_sum(Builder& b, Program& program) {
  make_aligned(program, {1, 2});
  const Expr zero = b.constant(i64, 0);
  const Expr updated = (gather(f64, 1, zero) + load(b, f64, 2)) * 0.5;
  scatter(1, zero, updated);
  const Expr total = sum_of(updated);
  b.store(0, total * scalar(b, f64), {});
}

/// One statement for each way that a command may take. All keep floats small, given a scalar of 1 / points.
/// They write only their first two operands.
std::deque<Statement> statements() {
  std::deque<Statement> all;
  all.emplace_back(1, 0, std::vector{f64, f64}, add_scalar);
  all.emplace_back(2, 0, std::vector(6, f64), [](Builder& b, Program&) {
    const Expr pairs = load(b, f64, 1) + load(b, f64, 2) - (load(b, f64, 3) + load(b, f64, 4));
    b.store(0, pairs / 3 + load(b, f64, 5) * 0.125, {});
  });
  all.emplace_back(3, 0, std::vector{f32, f32, f32}, [](Builder& b, Program&) {
    const Expr x = load(b, f32, 1);
    const Expr y = load(b, f32, 2);
    b.store(0, ir::select(x < y, ir::sin(x), b.emit(TRINE_OP_fma, f32, x.id, y.id, x.id) * 0.5), {});
  });
  all.emplace_back(2, 0, std::vector{i16, u8, u8, i16, i64}, [](Builder& b, Program& program) {
    program.operands[4].components = 0;
    const Expr mixed = ir::cast(load(b, u8, 2), i16) * load(b, i16, 3);
    b.store(0, mixed + ir::cast(b.emit(TRINE_OP_position, i64, 0, 4), i16), {});
    b.store(1, b.constant(u8, 77), {});
  });
  all.emplace_back(1, 0, std::vector{f32, f32}, [](Builder& b, Program& program) {
    program.operands[0].components = program.operands[1].components = 2;
    b.store(0, load(b, f32, 1, 1), load(b, f32, 1, 0) - scalar(b, f32));
  });
  all.emplace_back(1, 0, std::vector{f32, f32, u8}, [](Builder& b, Program& program) {
    make_aligned(program, {0, 1, 2});
    const Expr x = load(b, f32, 1);
    const Expr local = b.emit(TRINE_OP_variable, f32);
    const Expr region = b.emit(TRINE_OP_begin_if, u8, (load(b, u8, 2) < 100).id);
    b.emit(TRINE_OP_assign, f32, local.id, x.id);
    scatter(0, b.constant(i64, 0), -x);
    b.emit(TRINE_OP_end, u8, region.id);
    b.store(1, b.emit(TRINE_OP_read, f32, local.id) - 0.25, {});
  });
  all.emplace_back(1, 0, std::vector{i32, u8, i32}, [](Builder& b, Program&) {
    const Expr offset = ir::cast(load(b, u8, 1), i64);
    scatter(0, offset, gather(i32, 2, offset), TRINE_UPDATE_ADD);
  });
  // The main interpreter has no room for these values in shared memory.
  all.emplace_back(1, 0, std::vector{f64, f64}, [](Builder& b, Program&) {
    std::vector<Expr> terms{load(b, f64, 1)};
    while (terms.size() < 40) terms.push_back(terms.back() * -0.75);
    b.store(0, std::accumulate(terms.begin() + 1, terms.end(), terms[0]), {});
  });
  all.emplace_back(0, 1, std::vector{f64, f64, f64}, [](Builder& b, Program&) {
    const Expr total = sum_of(load(b, f64, 1) * ir::minimum(ir::abs(load(b, f64, 2)), 1));
    b.store(0, total * scalar(b, f64), {});
  });
  all.emplace_back(0, 1, std::vector{f64, f64, f64}, update_and_sum);
  for (const bool in_rows : {true, false}) {
    all.emplace_back(1, 2, std::vector{f64, f32}, [&](Builder& b, Program& program) {
      program.header.reduces_innermost = in_rows ? 1 : 0;
      const Expr total = sum_of(ir::cast(load(b, f32, 1), f64) * 0.7);
      b.store(0, total * scalar(b, f64), {});
    });
  }
  all.emplace_back(1, 1, std::vector{f32, i32, f32, i32}, [](Builder& b, Program&) {
    const ir::Combine merge = [](const State& l, const State& r) {
      return State{l[0] + r[0], l[1] * 3 + r[1]};
    };
    const State totals = b.reduce({{load(b, f32, 2), 0}, {load(b, i32, 3), 0}}, merge, true);
    b.store(0, totals[0] * scalar(b, f32), {});
    b.store(1, totals[1], {});
  });
  return all;
}

/// Random commands over several arrays of each type.
class Workload {
 public:
  explicit Workload(uint64_t seed) : random_(seed), initial_(contents(random_)) {}

  Random& random() { return random_; }

  /// A command is a piece whenever it may be one.
  Command command(const Statement& statement) {
    constexpr std::array limits{1, 3, 9, 40, 130, 600, 1100, 5000};
    const trine_program& program = statement.program();
    const std::size_t rank = support::rank_of(program);
    Command made{&statement, std::vector<int64_t>(rank), {}, {}};
    int64_t room = limits.at(random_.below(limits.size()));
    int64_t points = 1;
    for (int64_t& extent : made.extents) {
      extent = &extent == &made.extents.back() ? room - random_.below(room) / 2
                                               : 1 + random_.below(std::min<int64_t>(room, 7));
      room /= extent;
      points *= extent;
    }
    made.scalar = std::bit_cast<uint64_t>(random_.between(-1, 1) / static_cast<double>(points));
    const int64_t first_array = random_.below(arrays_of_a_type);
    std::set<int64_t> touched;
    std::set<int64_t> written;
    for (uint32_t number = 0; number < program.operand_count; ++number) {
      const trine_operand& operand = program.operands[number];
      const int64_t array = operand.type * arrays_of_a_type + (first_array + number) % arrays_of_a_type;
      touched.insert(array);
      if (number < 2) written.insert(array);
      const bool is_result = program.accumulator_count > 0 &&
                             std::ranges::count(support::sinks_of(program), number, &trine_sink::operand) > 0;
      place(made, operand, array, is_result ? program.kept_rank : rank);
    }
    const auto meet = [](const std::set<int64_t>& a, const std::set<int64_t>& b) {
      return std::ranges::any_of(a, [&](int64_t array) { return b.contains(array); });
    };
    made.is_piece = !meet(written, touched_) && !meet(touched, written_);
    if (!made.is_piece) touched_ = written_ = {};
    touched_.merge(touched);
    written_.merge(written);
    return made;
  }

  /// The memory after `action`, which starts from the same contents each time.
  std::vector<uint8_t> memory_after(const std::function<void()>& action) const {
    memory_.write(initial_);
    action();
    return memory_.read();
  }

  /// Hands the commands over in batches of random lengths, up to `longest`. Returns the shared launches.
  int launch_in_batches(trine_queue* queue, std::span<const Command> commands, int64_t longest) {
    int shared = 0;
    while (!commands.empty()) {
      const std::size_t count = std::min<std::size_t>(1 + random_.below(longest), commands.size());
      shared += launch_batch(queue, commands.first(count));
      commands = commands.subspan(count);
    }
    return shared;
  }

 private:
  static constexpr int64_t arrays_of_a_type = 8;
  static constexpr int64_t array_bytes = 1 << 17;

  static std::vector<uint8_t> contents(Random& random) {
    std::vector<uint8_t> bytes(TRINE_TYPE_COUNT * arrays_of_a_type * array_bytes);
    for (std::size_t at = 0; at < bytes.size(); at += 8) {
      const auto type = static_cast<trine_type>(at / (arrays_of_a_type * array_bytes));
      const auto number = [&] { return ir::bits_in(type, random.between(-1, 1)); };
      const uint64_t bits =
          type == f64 ? number() : (type == f32 ? number() << 32U | number() : random.bits());
      std::memcpy(&bytes[at], &bits, sizeof bits);
    }
    return bytes;
  }

  /// Most arrays are entered near their start, so that commands depend on each other.
  void place(Command& made, const trine_operand& operand, int64_t array, std::size_t axes) {
    std::vector<int64_t> strides(made.extents.size());
    int64_t stride = operand.aligned != 0 ? 1 : 1 + random_.below(2);
    for (std::size_t axis = axes; axis-- > 0;) {
      strides[axis] = stride;
      stride = stride * made.extents[axis] + random_.below(2);
    }
    int64_t first = operand.aligned != 0 ? 16 * random_.below(2) : random_.below(4);
    if (operand.aligned == 0 && axes > 0 && random_.below(4) == 0) {
      first += (made.extents[0] - 1) * strides[0];
      strides[0] = -strides[0];
    }
    made.data.push_back(memory_.data() + array * array_bytes + first * support::element_size(operand));
    made.strides.insert(made.strides.end(), strides.begin(), strides.end());
  }

  Random random_;
  const std::vector<uint8_t> initial_;
  const GpuVector<uint8_t> memory_{initial_};
  /// The arrays that the pieces of the latest pass use.
  std::set<int64_t> touched_;
  std::set<int64_t> written_;
};

/// The place of the first byte that differs, or -1.
int64_t first_difference(const std::vector<uint8_t>& a, const std::vector<uint8_t>& b) {
  return a == b ? -1 : std::ranges::mismatch(a, b).in1 - a.begin();
}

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
