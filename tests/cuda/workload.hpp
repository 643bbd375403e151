// Statements of every kind, and random commands of them, for the suites that compare ways to launch them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <deque>
#include <functional>
#include <numeric>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "support/program_info.hpp"
#include "tests/cuda/commands.hpp"

namespace trine::test::workload {

using ir::Builder, ir::Expr, ir::Program, ir::State;
constexpr trine_type f64 = TRINE_TYPE_f64;
constexpr trine_type f32 = TRINE_TYPE_f32;
constexpr trine_type i64 = TRINE_TYPE_i64;
constexpr trine_type i32 = TRINE_TYPE_i32;
constexpr trine_type i16 = TRINE_TYPE_i16;
constexpr trine_type u8 = TRINE_TYPE_u8;

inline Expr load(Builder& b, trine_type type, uint32_t operand, uint32_t part = 0) {
  return b.emit(TRINE_OP_load, type, 0, operand, part);
}
inline Expr scalar(Builder& b, trine_type type) { return ir::cast(b.emit(TRINE_OP_scalar, f64), type); }
inline Expr gather(trine_type type, uint32_t operand, Expr offset) {
  return offset.builder->emit(TRINE_OP_gather, type, offset.id, operand);
}
inline void scatter(uint32_t operand, Expr offset, Expr value, trine_update update = TRINE_UPDATE_STORE) {
  value.builder->emit(TRINE_OP_scatter, value.type, offset.id, value.id, TRINE_TARGET(operand, 0U, update));
}
inline Expr sum_of(Expr x) {
  return x.builder->reduce(
      {{x, 0}}, [](const State& l, const State& r) { return State{l[0] + r[0]}; }, true)[0];
}
inline void make_aligned(Program& program, std::initializer_list<int> operands) {
  program.header.row_multiple = 16;
  for (const int operand : operands) {
    program.operands[operand].walk = TRINE_WALK_CONTIGUOUS;
    program.operands[operand].aligned = 1;
  }
}

inline void add_scalar(Builder& b, Program& /*program*/) { b.store(0, load(b, f64, 1) + scalar(b, f64), {}); }

/// Operand 1 becomes half the sum of itself and operand 2, and operand 0 the scalar times its total.
inline void update_and_sum(Builder& b, Program& program) {
  make_aligned(program, {1, 2});
  const Expr zero = b.constant(i64, 0);
  const Expr updated = (gather(f64, 1, zero) + load(b, f64, 2)) * 0.5;
  scatter(1, zero, updated);
  const Expr total = sum_of(updated);
  b.store(0, total * scalar(b, f64), {});
}

/// One statement for each way that a command may take. All keep floats small, given a scalar of 1 / points.
/// They write only their first two operands.
inline std::deque<Statement> statements() {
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
  explicit Workload(uint64_t seed, int64_t array_bytes = 1 << 17)
      : array_bytes_(array_bytes), random_(seed), initial_(contents()) {}

  Random& random() { return random_; }
  const uint8_t* memory() const { return memory_.data(); }

  /// A command is a piece whenever it may be one.
  Command command(const Statement& statement) {
    constexpr std::array limits{1, 3, 9, 40, 130, 600, 1100, 5000};
    const trine_program& program = statement.program();
    Command made = shaped(statement, limits.at(random_.below(limits.size())));
    const int64_t first_array = random_.below(arrays_of_a_type);
    std::set<int64_t> touched;
    std::set<int64_t> written;
    for (uint32_t number = 0; number < program.operand_count; ++number) {
      const int64_t array =
          program.operands[number].type * arrays_of_a_type + (first_array + number) % arrays_of_a_type;
      touched.insert(array);
      if (number < 2) written.insert(array);
      place(made, number, array * array_bytes_);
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

  /// Appends independent commands of up to `most_points`, as many of the statements as fit. They write to one
  /// half of each type's memory, and read what the previous level has written to the other.
  void add_level(std::span<const Statement* const> statements, int64_t most_points,
                 std::vector<Command>& commands) {
    const int64_t half_bytes = arrays_of_a_type * array_bytes_ / 2;
    written_half_ = 1 - written_half_;
    std::array<int64_t, TRINE_TYPE_COUNT> taken{};
    bool is_first = true;
    for (const Statement* statement : statements) {
      Command made = shaped(*statement, most_points);
      for (uint32_t number = 0; number < statement->program().operand_count; ++number) {
        const int64_t type = statement->program().operands[number].type;
        if (number < 2) {
          taken.at(type) += place(made, number, (2 * type + written_half_) * half_bytes + taken.at(type));
        } else {
          place(made, number, (2 * type + 1 - written_half_) * half_bytes + 16 * random_.below(64));
        }
      }
      if (std::ranges::max(taken) > half_bytes) return;
      made.is_piece = !std::exchange(is_first, false);
      commands.push_back(made);
    }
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

  std::vector<uint8_t> contents() {
    std::vector<uint8_t> bytes(TRINE_TYPE_COUNT * arrays_of_a_type * array_bytes_);
    for (std::size_t at = 0; at < bytes.size(); at += 8) {
      const auto type = static_cast<trine_type>(at / (arrays_of_a_type * array_bytes_));
      const auto number = [&] { return ir::bits_in(type, random_.between(-1, 1)); };
      const uint64_t bits =
          type == f64 ? number() : (type == f32 ? number() << 32U | number() : random_.bits());
      std::memcpy(&bytes[at], &bits, sizeof bits);
    }
    return bytes;
  }

  /// It has no operands yet.
  Command shaped(const Statement& statement, int64_t room) {
    Command made{&statement, std::vector<int64_t>(support::rank_of(statement.program())), {}, {}};
    int64_t points = 1;
    for (int64_t& extent : made.extents) {
      extent = &extent == &made.extents.back() ? room - random_.below(room) / 2
                                               : 1 + random_.below(std::min<int64_t>(room, 7));
      room /= extent;
      points *= extent;
    }
    made.scalar = std::bit_cast<uint64_t>(random_.between(-1, 1) / static_cast<double>(points));
    return made;
  }

  /// Most arrays are entered near their start, so that commands depend on each other. Returns the bytes from
  /// `start` on that the operand may reach, with an offset of one byte too.
  int64_t place(Command& made, uint32_t number, int64_t start) {
    const trine_program& program = made.statement->program();
    const trine_operand& operand = program.operands[number];
    const bool is_result = program.accumulator_count > 0 &&
                           std::ranges::count(support::sinks_of(program), number, &trine_sink::operand) > 0;
    const std::size_t axes = is_result ? program.kept_rank : made.extents.size();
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
    made.data.push_back(memory_.data() + start + first * support::element_size(operand));
    made.strides.insert(made.strides.end(), strides.begin(), strides.end());
    return support::divide_up(stride + 16 + 256, 16) * 16 *
           static_cast<int64_t>(support::element_size(operand));
  }

  const int64_t array_bytes_;
  Random random_;
  const std::vector<uint8_t> initial_;
  const GpuVector<uint8_t> memory_{initial_};
  /// The arrays that the pieces of the latest pass use.
  std::set<int64_t> touched_;
  std::set<int64_t> written_;
  int64_t written_half_ = 0;
};

/// The place of the first byte that differs, or -1.
inline int64_t first_difference(const std::vector<uint8_t>& a, const std::vector<uint8_t>& b) {
  return a == b ? -1 : std::ranges::mismatch(a, b).in1 - a.begin();
}

}  // namespace trine::test::workload
