#include <algorithm>

#include "backends/common/registers.hpp"
#include "ir/builder.hpp"
#include "ir/layout.hpp"
#include "ir/print.hpp"
#include "ir/tiling.hpp"
#include "ir/verify.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("ir");

/// Operand 0 is the sum of operand 1 doubled this many times.
ir::Program doubled_sum(int doublings) {
  ir::Program program;
  program.operands.assign(2, {TRINE_TYPE_f32, 1, 0, 0, 0, 0});
  program.header.reduced_rank = program.header.reduces_innermost = 1;
  ir::Builder builder(program);
  ir::Expr x = builder.emit(TRINE_OP_load, TRINE_TYPE_f32, 0, 1);
  sin(x);
  for (int i = 0; i < doublings; ++i) x = x * 2;
  const ir::Combine add = [](const ir::State& a, const ir::State& b) { return ir::State{a[0] + b[0]}; };
  builder.store(0, builder.reduce({{x, 0}}, add, true)[0], {});
  builder.finish();
  return program;
}

ir::Program copying() {
  ir::Program program;
  program.operands.assign(2, {TRINE_TYPE_f32, 1, 0, 0, 0, 0});
  ir::Builder builder(program);
  builder.store(0, builder.emit(TRINE_OP_load, TRINE_TYPE_f32, 0, 1), {});
  builder.finish();
  return program;
}

std::int64_t offset_of(const ir::Placement& placement, const float* base) {
  return (reinterpret_cast<std::intptr_t>(placement.address) - reinterpret_cast<std::intptr_t>(base)) / 4;
}

TEST_CASE("a program is printed without what it does not use") {
  CHECK_EQ(ir::to_string(doubled_sum(1).view()), R"(axes: 0 kept, 1 reduced (innermost); 32-bit index
operand 0: f32 strided
operand 1: f32 strided
  %0 = f32 load operand 1.0
  %1 = f32 constant 0x40000000
  %2 = f32 multiply %0 %1
combine:
  %3 = f32 accumulator 0
  %4 = f32 incoming 0
  %5 = f32 add %3 %4
finish:
  %6 = f32 accumulator 0
accumulate %2 by %5 from 0x0
store %6 to operand 0
)");
}

TEST_CASE("the verifier names what is wrong") {
  const auto verify_after = [](void (*damage)(ir::Program&)) {
    ir::Program program = doubled_sum(1);
    damage(program);
    ir::verify(program.view());
  };
  CHECK_NOTHROW(verify_after([](ir::Program&) {}));
  CHECK_ERROR(verify_after([](ir::Program& p) { p.instructions[2].b = 2; }), Error,
              "%2: a value is used before");
  CHECK_ERROR(verify_after([](ir::Program& p) { p.instructions[5].a = 2; }), Error, "outside its section");
  CHECK_ERROR(verify_after([](ir::Program& p) { p.instructions[1].type = TRINE_TYPE_i8; }), Error,
              "%2: wrong types");
  CHECK_ERROR(verify_after([](ir::Program& p) { p.instructions[2].opcode = TRINE_OP_bit_or; }), Error,
              "wrong types");
  CHECK_ERROR(verify_after([](ir::Program& p) { p.instructions[2].opcode = 999; }), Error, "unknown opcode");
  CHECK_ERROR(verify_after([](ir::Program& p) { p.instructions[0].b = 2; }), Error, "no such operand");
  CHECK_ERROR(verify_after([](ir::Program& p) { p.instructions[6].opcode = TRINE_OP_load; }), Error,
              "not allowed");
  CHECK_ERROR(verify_after([](ir::Program& p) { p.sinks.clear(); }), Error, "no sink");
  CHECK_ERROR(verify_after([](ir::Program& p) { p.header.scalar_count = 999; }), Error, "too many arguments");
}

/// Counts down from scalar 0, and keeps a second count that nothing reads. Value 3 begins the loop.
ir::Program countdown() {
  ir::Program program;
  program.operands.assign(1, {TRINE_TYPE_i32, 1, 0, 0, 0, 0});
  program.header.kept_rank = 1;
  program.header.scalar_count = 1;
  ir::Builder builder(program);
  const auto assign = [&](ir::Expr variable, ir::Expr value) {
    builder.emit(TRINE_OP_assign, TRINE_TYPE_i32, variable.id, value.id);
  };
  const auto read = [&](ir::Expr variable) {
    return builder.emit(TRINE_OP_read, TRINE_TYPE_i32, variable.id);
  };
  const ir::Expr left = builder.emit(TRINE_OP_variable, TRINE_TYPE_i32);
  const ir::Expr unread = builder.emit(TRINE_OP_variable, TRINE_TYPE_i32);
  const ir::Expr start = builder.emit(TRINE_OP_scalar, TRINE_TYPE_i32);
  assign(left, start);
  const ir::Expr loop = builder.emit(TRINE_OP_begin_loop, TRINE_TYPE_u8);
  const ir::Expr now = read(left);
  builder.emit(TRINE_OP_loop_while, TRINE_TYPE_u8, (start < now).id);
  assign(unread, read(unread) + 1);
  assign(left, now - 1);
  builder.emit(TRINE_OP_end, TRINE_TYPE_u8, loop.id);
  builder.store(0, read(left), {});
  builder.finish();
  return program;
}

TEST_CASE("a loop keeps what its next turn needs, and loses what nothing reads") {
  const ir::Program program = countdown();
  CHECK_EQ(ir::to_string(program.view()), R"(axes: 1 kept, 0 reduced; 32-bit index
operand 0: i32 strided
  %0 = i32 variable
  %1 = i32 scalar 0
  %2 = i32 assign %0 %1
  %3 = u8 begin_loop
    %4 = i32 read %0
    %5 = u8 less %1 %4
    %6 = u8 loop_while %5
    %7 = i32 constant 0x1
    %8 = i32 subtract %4 %7
    %9 = i32 assign %0 %8
  %10 = u8 end %3
  %11 = i32 read %0
store %11 to operand 0
)");
  const auto slots = plugin::allocate_registers(program.view(), std::vector<bool>(12, true)).slots;
  for (std::size_t inside = 3; inside < 10; ++inside) CHECK_NE(slots[inside], slots[1]);
}

TEST_CASE("the verifier checks regions and variables") {
  const auto verify_after = [](void (*damage)(ir::Program&)) {
    ir::Program program = countdown();
    damage(program);
    ir::verify(program.view());
  };
  CHECK_NOTHROW(verify_after([](ir::Program&) {}));
  CHECK_ERROR(verify_after([](ir::Program& p) { p.sinks[0].values[0] = 8; }), Error,
              "after its region has ended");
  CHECK_ERROR(verify_after([](ir::Program& p) { p.instructions[8].a = 0; }), Error, "a variable and a value");
  CHECK_ERROR(verify_after([](ir::Program& p) { p.instructions[10] = p.instructions[7]; }), Error, "no end");
  CHECK_ERROR(verify_after([](ir::Program& p) { p.instructions[3].opcode = TRINE_OP_constant; }), Error,
              "not directly inside a loop");
}

TEST_CASE("a long chain needs few registers") {
  const ir::Program program = doubled_sum(100);
  CHECK_LE(plugin::allocate_registers(program.view(), std::vector<bool>(program.instructions.size(), true))
               .slot_count,
           4);
}

TEST_CASE("axes merge where every operand allows, and only classes enter the key") {
  alignas(16) static float memory[2];
  const auto laid_out = [](const Shape& extents, const Shape& strides, int offset = 0) {
    ir::Program program = doubled_sum(0);
    const ir::Placement placements[] = {{memory, {0, 0, 0}}, {memory + offset, strides}};
    const Shape merged = ir::lay_out(program, {extents, {0, 1, 2}, 0b111}, placements).extents;
    return std::pair(merged, program);
  };
  CHECK_EQ(laid_out({4, 1, 5}, {5, 99, 1}).first, Shape{20});
  CHECK_EQ(laid_out({2, 3, 4}, {24, 8, 1}).first, Shape{6, 4});
  const std::string dense = laid_out({2, 3, 4}, {12, 4, 1}).second.key();
  CHECK(laid_out({7, 1, 9}, {9, 9, 1}).second.key() == dense);
  CHECK(laid_out({2, 3, 4}, {12, 4, 1}, 1).second.key() != dense);
  CHECK_EQ(laid_out({1, 1, 2}, {0, 0, 1 << 30}).second.header.wide_index, 0);
  CHECK_EQ(laid_out({1, 1, 3}, {0, 0, -(1 << 30)}).second.header.wide_index, 1);
}

TEST_CASE("a transpose is interleaved only where a GPU writes unaligned rows") {
  alignas(16) static float memory[1];
  const auto innermost_stride = [](std::int64_t pitch, bool on_host) {
    const ir::Program program = copying();
    const ir::Placement placements[] = {{memory, {pitch, 1}}, {memory, {1, 512}}};
    const ir::Piece tiles = ir::pieces_of(program, {{512, 512}, {0, 1}}, placements, on_host).at(0);
    CHECK_EQ(detail::element_count(tiles.domain.extents), 512 * 512);
    return tiles.placements[0].strides[tiles.domain.order[tiles.domain.order.size() - 1]];
  };
  CHECK_EQ(innermost_stride(513, false), 16);
  CHECK_EQ(innermost_stride(516, false), 1);
  CHECK_EQ(innermost_stride(513, true), 1);
}

TEST_CASE("slabs cover billions of points once, and each has 32-bit indices") {
  alignas(16) static float memory[1];
  const auto start_of = [](const ir::Piece& piece) { return offset_of(piece.placements[1], memory); };
  for (const Shape& extents : {Shape{50'001, 50'003}, Shape{3, 3'000'000'001}, Shape{1, 2'200'000'001}}) {
    ir::Program program = copying();
    const ir::Placement placements[] = {{memory, {extents[1], 1}}, {memory, {extents[1], 1}}};
    std::vector<ir::Piece> pieces = ir::pieces_of(program, {extents, {0, 1}}, placements, false);
    std::ranges::sort(pieces, {}, start_of);
    std::int64_t covered = 0;
    for (const ir::Piece& piece : pieces) {
      CHECK_EQ(start_of(piece), covered);
      covered += detail::element_count(ir::lay_out(program, piece.domain, piece.placements).extents);
      CHECK_EQ(program.header.wide_index, 0);
    }
    CHECK_EQ(covered, extents[0] * extents[1]);
  }
}

TEST_CASE("a transpose of billions of points has 32-bit indices too") {
  alignas(16) static float memory[1];
  constexpr std::int64_t side = 50'561;
  ir::Program program = copying();
  const ir::Placement placements[] = {{memory, {side, 1}}, {memory, {1, side}}};
  std::int64_t covered = 0;
  std::int64_t in_tiles = 0;
  for (const ir::Piece& piece : ir::pieces_of(program, {{side, side}, {0, 1}}, placements, false)) {
    const std::int64_t written = offset_of(piece.placements[0], memory);
    CHECK_EQ(offset_of(piece.placements[1], memory), written % side * side + written / side);
    const Shape extents = ir::lay_out(program, piece.domain, piece.placements).extents;
    CHECK_EQ(program.header.wide_index, 0);
    covered += detail::element_count(extents);
    in_tiles += extents.size() > 2 ? detail::element_count(extents) : 0;
  }
  CHECK_EQ(covered, side * side);
  CHECK_EQ(in_tiles, (side - 1) * (side - 1));
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
