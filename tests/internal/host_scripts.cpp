// A script on a host backend must leave the bytes that launching its commands in turn does. Those launches
// have one more axis, of one step, so that they go through tiles however small they are.
#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <functional>
#include <thread>
#include <vector>

#include <trine/plugin.h>

#include "ir/verify.hpp"
#include "support/program_info.hpp"
#include "support/scripts.hpp"
#include "tests/helpers.hpp"
#include "tests/internal/commands.hpp"

namespace trine::test {
namespace {

constexpr trine_type f64 = TRINE_TYPE_f64;
constexpr trine_type f32 = TRINE_TYPE_f32;
constexpr trine_type i32 = TRINE_TYPE_i32;
constexpr trine_type u8 = TRINE_TYPE_u8;

struct Operand {
  trine_type type;
  std::vector<int64_t> strides;
  uint8_t components = 1;
};

/// A program with its strides, and one scalar, which is a double. The last `reduced_rank` axes are reduced.
class Statement {
 public:
  using Write = std::function<void(Body&)>;

  Statement(std::vector<Operand> given, const Write& write, int reduced_rank = 0)
      : operands(std::move(given)) {
    for (const int extra_axes : {0, 1}) {
      Form& form = forms[extra_axes];
      for (const auto& [type, strides, components] : operands) {
        const int64_t step = strides.back();
        const trine_walk walk = step == 1   ? TRINE_WALK_CONTIGUOUS
                                : step == 0 ? TRINE_WALK_REPEATED
                                            : TRINE_WALK_STRIDED;
        const bool is_fixed = std::ranges::count(strides, 0) == std::ssize(strides);
        form.program.operands.push_back(
            {static_cast<uint8_t>(type), components, static_cast<uint8_t>(walk), 0, is_fixed, 0});
        form.strides.insert(form.strides.end(), extra_axes, 0);
        form.strides.insert(form.strides.end(), strides.begin(), strides.end());
      }
      trine_program& header = form.program.header;
      header.kept_rank = operands[0].strides.size() + extra_axes - reduced_rank;
      header.reduced_rank = reduced_rank;
      header.reduces_innermost = reduced_rank > 0 ? 1 : 0;
      header.row_multiple = 1;
      header.scalar_count = 1;
      Body body(form.program);
      write(body);
      body.finish();
      form.view = form.program.view();
      ir::verify(form.view);
      REQUIRE_EQ(backend_.prepare(nullptr, &form.view, &form.prepared), TRINE_OK);
    }
  }
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() {
    for (const Form& form : forms) backend_.release(nullptr, form.prepared);
  }

  struct Form {
    ir::Program program;
    trine_program view{};
    std::vector<int64_t> strides;
    trine_prepared* prepared = nullptr;
  };
  std::vector<Operand> operands;
  std::array<Form, 2> forms;  ///< For the script, and with the further axis.

 private:
  const trine_backend& backend_ = backend();
};

/// Commands on one block of memory, which is parameter 1. Parameter 2 is every other command's scalar.
class Scenario {
 public:
  using Memory = std::vector<uint64_t>;

  /// The place, in bytes, of new elements from 0.5 to 1.5, or of integers from 0 to 3.
  int64_t add_array(trine_type type, int64_t count) {
    const std::size_t size = support::type_info[type].size;
    const std::size_t first = 8 * memory_.size();
    memory_.resize(memory_.size() + count * size / 8 + 1);
    for (int64_t index = 0; index < count; ++index) {
      const double value = support::is_floating(type) ? random_.between(0.5, 1.5) : random_.below(4);
      const uint64_t bits = ir::bits_in(type, value);
      std::memcpy(reinterpret_cast<char*>(memory_.data()) + first + index * size, &bits, size);
    }
    return static_cast<int64_t>(first);
  }

  void add(const Statement& statement, std::vector<int64_t> extents, const std::vector<int64_t>& places,
           bool joins_level) {
    extents.insert(extents.begin(), 1);
    Entry& entry = entries_.emplace_back(Entry{&statement, std::move(extents), {}});
    for (const int64_t place : places) entry.words.push_back({static_cast<uint64_t>(place), 1});
    const double number = random_.between(0.25, 0.5);
    entry.words.push_back(entries_.size() % 2 == 0 ? trine_word{0, 2}
                                                   : trine_word{ir::bits_in(f64, number), 0});
    commands_.push_back({statement.forms[0].prepared, entry.extents.data() + 1,
                         statement.forms[0].strides.data(), entry.words.data(), &entry.words.back(),
                         joins_level});
  }

  /// Each operand gets an array of its own, with a few elements to spare.
  void add_apart(const Statement& statement, const std::vector<int64_t>& extents) {
    std::vector<int64_t> places;
    for (const auto& [type, strides, components] : statement.operands) {
      int64_t below = 0;
      int64_t above = 4;
      for (std::size_t axis = 0; axis < extents.size(); ++axis)
        (strides[axis] < 0 ? below : above) += std::abs(strides[axis]) * (extents[axis] - 1);
      const auto size = static_cast<int64_t>(support::type_info[type].size) * components;
      places.push_back(add_array(type, (below + above) * components) + below * size);
    }
    add(statement, extents, places, false);
  }

  /// Runs the script until its code is compiled, and then on a few threads at once.
  void check(int early_runs) const {
    Memory expected = memory_;
    launch_in_turn(expected);
    REQUIRE(expected != memory_);
    trine_script* script = nullptr;
    uint64_t bytes = 0;
    REQUIRE_EQ(backend().prepare_script(nullptr, commands_.data(), commands_.size(), 3, &script, &bytes),
               TRINE_OK);
    CHECK_GT(bytes, 8 * commands_.size());
    const auto agrees = [&] {
      Memory memory = memory_;
      return backend().run_script(nullptr, script, parameters_for(memory).data()) == TRINE_OK &&
             memory == expected;
    };
    for (int run = 0; run < early_runs; ++run) CHECK(agrees());
    REQUIRE_EQ(backend().finish_compiling(nullptr), TRINE_OK);
    CHECK(agrees());
    std::array<bool, 3> agreed{};
    std::vector<std::thread> threads;
    threads.reserve(agreed.size());
    for (bool& each : agreed) threads.emplace_back([&] { each = agrees(); });
    for (std::thread& thread : threads) thread.join();
    CHECK_EQ(std::ranges::count(agreed, true), agreed.size());
    backend().release_script(nullptr, script);
  }

 private:
  struct Entry {
    const Statement* statement;
    std::vector<int64_t> extents;
    std::vector<trine_word> words;
  };

  static std::array<uint64_t, 3> parameters_for(Memory& memory) {
    return {0, reinterpret_cast<std::uintptr_t>(memory.data()), ir::bits_in(f64, 0.3)};
  }

  void launch_in_turn(Memory& memory) const {
    for (const Entry& entry : entries_) {
      const Statement::Form& form = entry.statement->forms[1];
      std::vector<void*> data(entry.words.size() - 1);
      std::array<uint64_t, 1> scalars{};
      const trine_arguments arguments =
          support::resolve({form.prepared, entry.extents.data(), form.strides.data(), entry.words.data(),
                            &entry.words.back(), 0},
                           parameters_for(memory).data(), data, scalars);
      if (backend().launch(nullptr, form.prepared, &arguments) != TRINE_OK) FAIL(backend().last_error());
    }
  }

  Random random_{1};
  Memory memory_;
  std::deque<Entry> entries_;
  std::vector<trine_script_command> commands_;
};

/// Enough to have even the least of a script's programs compiled.
constexpr int runs_to_compile = 8;
/// On each side of the sizes of a vector, a chunk, a tile, a small launch and a split.
constexpr int64_t lengths[] = {1,  2,  3,   5,   7,   8,   9,   15,  16,  17,   31,   33,   47,   63,  64,
                               65, 97, 127, 128, 129, 200, 511, 512, 513, 1025, 4097, 5999, 6000, 8193};

Expr scalar(Body& body) { return body.emit(TRINE_OP_scalar, f64, 0); }
Expr imaginary(Body& body, uint32_t operand) {
  return body.emit(TRINE_OP_load, body.type_of(operand), 0, operand, 1);
}
void dot(Body& body) {
  const Expr product = body.load(1) * body.load(2);
  const bool widens = product.type != f64;
  const Expr total = body.sum(widens ? ir::cast(product, f64) : product);
  body.sink(0, widens ? ir::cast(total, product.type) : total);
}
void blend(Body& body) { body.sink(0, (body.load(1) + body.load(2)) * scalar(body)); }
void store_where_greater(Body& body) {
  const Expr value = ir::cast(body.load(1), body.type_of(0));
  const Expr region = body.emit(TRINE_OP_begin_if, u8, (body.load(1) > body.load(2)).id);
  body.scatter(0, value);
  body.emit(TRINE_OP_end, u8, region.id);
}

void check_lengths(std::vector<Operand> operands, const Statement::Write& write, int reduced_rank = 0) {
  const Statement statement(std::move(operands), write, reduced_rank);
  Scenario scenario;
  for (const int64_t length : lengths) scenario.add_apart(statement, {length});
  scenario.check(1);
}

TEST_SUITE_BEGIN("host_scripts");

TEST_CASE("a script's short maps have the bits of launches") {
  if (backend().prepare_script == nullptr) return;
  check_lengths({{f64, {1}}, {f64, {-1}}, {f64, {0}}}, blend);
  check_lengths({{f32, {3}}, {f64, {1}}, {f32, {2}}, {f64, {0}}}, [](Body& body) {
    body.sink(0, ir::exp(body.load(2)));
    body.sink(1, ir::tanh(ir::cast(body.load(2), f64) / body.load(3)));
  });
  check_lengths({{u8, {2}}, {i32, {1}}, {u8, {1}}, {f64, {1}}}, [](Body& body) {
    body.sink(0, body.load(2) < 2);
    body.sink(1, ir::remainder(ir::cast(body.load(2), i32), 3));
    body.sink(3, scalar(body));
  });
  check_lengths({{f32, {1}, 2}, {f32, {-2}, 2}, {f32, {1}}},
                [](Body& body) { body.store(0, body.load(1) * body.load(2), imaginary(body, 1)); });
  check_lengths({{f64, {1}}, {f64, {0}}, {i32, {1}}}, [](Body& body) {
    body.sink(0, body.emit(TRINE_OP_gather, f64, ir::cast(body.load(2), TRINE_TYPE_i64).id, 1));
  });
  check_lengths({{f32, {2}}, {f64, {1}}, {f64, {1}}}, store_where_greater);
  check_lengths({{i32, {0}}, {i32, {3}}, {TRINE_TYPE_i64, {1}, 0}}, [](Body& body) {
    const Expr bin = ir::cast(body.load(1), TRINE_TYPE_i64);
    const Expr amount = ir::cast(body.emit(TRINE_OP_position, TRINE_TYPE_i64, 0, 2), i32);
    const Expr region = body.emit(TRINE_OP_begin_if, u8, (body.load(1) > 0).id);
    body.emit(TRINE_OP_scatter, i32, bin.id, amount.id, TRINE_TARGET(0, 0, TRINE_UPDATE_ADD));
    body.emit(TRINE_OP_end, u8, region.id);
  });
}

TEST_CASE("a script's short reductions have the bits of launches") {
  if (backend().prepare_script == nullptr) return;
  check_lengths({{f64, {0}}, {f64, {1}}, {f64, {5}}}, dot, 1);
  check_lengths({{f32, {0}}, {f32, {-1}}, {f32, {1}}}, dot, 1);
  const auto complex_mean = [](Body& body) {
    const ir::Combine add = [](const ir::State& a, const ir::State& b) {
      return ir::State{a[0] + b[0], a[1] + b[1]};
    };
    const ir::State totals = body.reduce({{ir::sin(body.load(1)), 0}, {body.load(1), 0}}, add, true);
    body.store(0, totals[0] / scalar(body), ir::sqrt(totals[1]));
  };
  check_lengths({{f64, {0}, 2}, {f64, {1}}}, complex_mean, 1);
  const auto least = [](Body& body) {
    const ir::Combine lesser = [](const ir::State& a, const ir::State& b) {
      return ir::State{ir::minimum(a[0], b[0])};
    };
    body.sink(0, body.reduce({{body.load(1), ir::bits_in(f32, inf)}}, lesser, false)[0]);
  };
  check_lengths({{f32, {0}}, {f32, {1}}}, least, 1);
  const auto update_and_sum = [](Body& body) {
    const Expr updated = body.gather(1) - body.load(2) * scalar(body);
    body.scatter(1, updated);
    body.sink(0, body.sum(updated * updated));
  };
  check_lengths({{f64, {0}}, {f64, {3}}, {f64, {1}}}, update_and_sum, 1);
}

TEST_CASE("a script's single points and small blocks have the bits of launches") {
  if (backend().prepare_script == nullptr) return;
  const Statement math({{f32, {0}}, {f64, {0}, 2}, {f32, {0}}, {f64, {0}}}, [](Body& body) {
    body.sink(0, ir::pow(body.load(2), ir::cast(scalar(body), f32)));
    body.store(1, ir::sqrt(body.load(3)), ir::maximum(ir::log(body.load(3)), 0));
  });
  const Statement masked({{i32, {0}}, {f64, {0}}, {f64, {0}}}, store_where_greater);
  const Statement swap({{f64, {0}}, {f64, {0}}, {f64, {0}}, {f64, {0}}}, [](Body& body) {
    const Expr first = body.load(2);
    body.sink(0, body.load(3));
    body.sink(1, first);
  });
  const Statement block({{f64, {900, 30, 1}}, {f64, {1, 4, 90}}, {f64, {0, 1, 0}}}, blend);
  Scenario scenario;
  const int64_t row = scenario.add_array(f64, 21);
  for (int64_t step = 0; step < 20; ++step) {
    scenario.add_apart(math, {1});
    scenario.add_apart(masked, {1});
    const int64_t place = row + 8 * step;
    scenario.add(swap, {1}, {place, place + 8, place, place + 8}, false);
    scenario.add_apart(block, {1 + step % 4, 21 - step, 1 + step});
  }
  scenario.check(runs_to_compile);
}

TEST_CASE("levels of every weight and mixture run in order") {
  if (backend().prepare_script == nullptr) return;
  const Statement map({{f64, {1}}, {f64, {1}}, {f64, {1}}}, blend);
  const Statement column({{f64, {100}}, {f64, {1}}, {f64, {1}}}, blend);
  const Statement sum({{f64, {0}}, {f64, {1}}, {f64, {1}}}, dot, 1);
  // Each level reads one array, and writes another. Its sums go to places of their own, where their growth
  // does no harm.
  constexpr int64_t size = 1'500'000;
  Scenario scenario;
  int64_t from = scenario.add_array(f64, size);
  int64_t to = scenario.add_array(f64, size);
  struct Group {
    const Statement& statement;
    int64_t count;
    int64_t length;
  };
  const auto add_level = [&](std::initializer_list<Group> groups) {
    int64_t first = 0;
    bool joins = false;
    for (const auto& [statement, count, length] : groups) {
      for (int64_t index = 0; index < count; ++index) {
        const int64_t target = &statement == &sum ? scenario.add_array(f64, 1) : to + 8 * first;
        // The far end of a level's source is what other threads have written.
        scenario.add(statement, {length}, {target, from + 8 * (count - 1 - index) * 61, from + 8 * index},
                     std::exchange(joins, true));
        first += &statement == &map ? length : &statement == &column ? 1 : 0;
      }
    }
    std::swap(from, to);
  };
  for (int round = 0; round < 2; ++round) {
    add_level({{map, 300, 150}, {sum, 200, 90}});
    add_level({{map, 150, 1}});
    add_level({{map, 1, 3}});
    add_level({{map, 2, 1}, {map, 2, 20'000}, {sum, 2, 30'000}, {map, 5, 40}});
    add_level({{sum, 1, 7}});
    add_level({{column, 100, 400}});
    add_level({{sum, 70, 9'000}, {map, 3, 7'000}});
    add_level({{sum, 3, 100}, {sum, 400, 9'000}});
    add_level({{map, 1, 9}, {map, 1, size - 100}, {sum, 9, 9}});
    for (int level = 0; level < 300; ++level) add_level({{map, 1, round == 0 ? 9'000 : 900}, {map, 1, 1}});
  }
  scenario.check(1);
}

TEST_CASE("a script's sweeps over large arrays run in order") {
  if (backend().prepare_script == nullptr) return;
  constexpr int64_t side = 1100;
  const Statement sweep({{f64, {side, 1}}, {f64, {side, 1}}, {f64, {side, 1}}}, blend);
  Scenario scenario;
  int64_t from = scenario.add_array(f64, side * side);
  int64_t to = scenario.add_array(f64, side * side);
  for (int step = 0; step < 6; ++step, std::swap(from, to)) {
    scenario.add(sweep, {side - 2, side - 1}, {to + 8 * side, from, from + 16 * side + 8}, false);
    scenario.add(sweep, {1, side}, {to, from, from + 8 * side}, true);
  }
  scenario.check(1);
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
