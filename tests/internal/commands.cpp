// Drives a host backend through its table, with programs and batches that are written out here. Every number
// is a small integer, so the plain loops that give the expected values are exact.
#include <deque>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include <trine/plugin.h>

#include "ir/layout.hpp"
#include "ir/verify.hpp"
#include "tests/helpers.hpp"
#include "tests/internal/commands.hpp"

namespace trine::test {
namespace {

using Doubles = std::vector<double>;

struct View {
  void* address;
  Shape strides;
  trine_type type = TRINE_TYPE_f64;
  uint8_t components = 1;
};

class Command {
 public:
  Command(const Shape& extents, const std::vector<View>& views, const std::function<void(Body&)>& write,
          detail::AxisSet reduced = 0) {
    ir::Domain domain{extents, extents, reduced};
    std::iota(domain.order.begin(), domain.order.end(), 0);
    std::vector<ir::Placement> placements;
    for (const View& view : views) {
      program_.operands.push_back({static_cast<uint8_t>(view.type), view.components, 0, 0, 0, 0});
      placements.push_back({view.address, view.strides});
    }
    Body body(program_);
    write(body);
    body.finish();
    layout_ = ir::lay_out(program_, domain, placements);
    view_ = program_.view();
    ir::verify(view_);
    REQUIRE_EQ(backend().prepare(nullptr, &view_, &prepared_), TRINE_OK);
  }
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command() { backend_.release(nullptr, prepared_); }

  trine_command in_batch(bool is_piece = false) const {
    return {prepared_, layout_.arguments(), is_piece, 0};
  }
  void launch() const {
    const trine_arguments arguments = layout_.arguments();
    REQUIRE_EQ(backend().launch(nullptr, prepared_, &arguments), TRINE_OK);
  }

 private:
  const trine_backend& backend_ = backend();
  ir::Program program_;
  trine_program view_{};
  ir::Layout layout_;
  trine_prepared* prepared_ = nullptr;
};

void launch_batch(std::vector<trine_command>& batch) {
  uint32_t started = 0;
  REQUIRE_EQ(backend().launch_batch(nullptr, batch.data(), static_cast<uint32_t>(batch.size()), &started),
             TRINE_OK);
  CHECK_EQ(started, batch.size());
}

template <class T = double>
std::vector<T> digits(int64_t count, uint64_t seed, int64_t limit = 10) {
  Random random(seed);
  std::vector<T> values(count);
  for (T& value : values) value = static_cast<T>(random.below(limit));
  return values;
}

void copy(Body& body) { body.sink(0, body.load(1)); }

/// Rows and their lengths. The tests leave a gap after each row, which must not be touched.
constexpr std::pair<int64_t, int64_t> shapes[] = {{1, 1},   {1, 7},   {1, 64},   {8, 8},
                                                  {30, 38}, {9, 200}, {37, 1100}};

template <class Visit>
void for_each_point(int64_t rows, int64_t length, const Visit& visit) {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < length; ++column) visit(row * (length + 3) + column);
  }
}

template <class T>
void check_masked_store(trine_type type, uint8_t components) {
  for (const auto& [rows, length] : shapes) {
    const int64_t size = rows * (length + 3);
    const Shape strides{length + 3, 1};
    auto target = digits<T>(size * components, 1);
    auto given = digits<T>(size, 2);
    auto mask = digits<uint8_t>(size, 3, 2);
    auto expected = target;
    for_each_point(rows, length, [&](int64_t at) {
      if (mask[at] != 0) expected[at * components + components - 1] = given[at];
    });
    Command({rows, length},
            {{target.data(), strides, type, components},
             {given.data(), strides, type},
             {mask.data(), strides, TRINE_TYPE_u8}},
            [&](Body& body) {
              const Expr value = body.load(1);
              const Expr region = body.emit(TRINE_OP_begin_if, TRINE_TYPE_u8, body.load(2).id);
              body.scatter(0, value, components - 1);
              body.emit(TRINE_OP_end, TRINE_TYPE_u8, region.id);
            })
        .launch();
    CHECK(target == expected);
  }
}

TEST_SUITE_BEGIN("commands");

TEST_CASE("sinks that are also inputs get values computed from what the inputs held") {
  for (const auto& [rows, length] : shapes) {
    const int64_t size = rows * (length + 3);
    std::vector<Doubles> arrays{digits(size, 1), digits(size, 2), digits(size, 3), digits(size, 4)};
    auto expected = arrays;
    for_each_point(rows, length, [&](int64_t at) {
      const double a = arrays[0][at];
      const double b = arrays[1][at];
      const double c = arrays[2][at];
      expected[0][at] = b;
      expected[1][at] = a;
      expected[2][at] = c + 1;
      expected[3][at] = (c + 1) * c - a;
    });
    std::vector<View> views;
    for (const int array : {0, 1, 2, 3, 0, 1, 2}) views.push_back({arrays[array].data(), {length + 3, 1}});
    Command({rows, length}, views, [](Body& body) {
      const Expr b = body.load(5);
      const Expr c = body.load(6);
      const Expr next = c + 1;
      const Expr a = body.load(4);
      body.sink(0, b);
      body.sink(1, a);
      body.sink(2, next);
      body.sink(3, next * c - a);
    }).launch();
    CHECK(arrays == expected);
  }
}

TEST_CASE("a reduction may update an array, and still use what it held") {
  for (const auto& [rows, length] : shapes) {
    const Shape strides{length + 3, 1};
    Doubles a = digits(rows * (length + 3), 1);
    Doubles b = digits(rows * (length + 3), 2);
    Doubles expected = a;
    double expected_total = 0;
    for_each_point(rows, length, [&](int64_t at) { expected_total += a[at] * (expected[at] += b[at]); });
    double total = -1;
    const auto write = [](Body& body) {
      const Expr old = body.gather(1);
      const Expr updated = old + body.load(2);
      body.scatter(1, updated);
      body.sink(0, body.sum(old * updated));
    };
    Command({rows, length}, {{&total, {0, 0}}, {a.data(), strides}, {b.data(), strides}}, write, 0b11)
        .launch();
    CHECK_EQ(total, expected_total);
    CHECK(a == expected);
  }
}

TEST_CASE("a masked store changes only the elements that are picked") {
  check_masked_store<uint8_t>(TRINE_TYPE_u8, 1);
  check_masked_store<int16_t>(TRINE_TYPE_i16, 1);
  check_masked_store<float>(TRINE_TYPE_f32, 1);
  check_masked_store<double>(TRINE_TYPE_f64, 1);
  check_masked_store<float>(TRINE_TYPE_f32, 2);
}

TEST_CASE("a batch of copies, stencils, boundary writes and sums runs in order") {
  // Too small for threads, worth them in one region, and with sums that are split.
  for (const int64_t side : {10, 100, 150}) {
    constexpr int iterations = 12;
    const int64_t inner = side - 2;
    const Shape grid{side, 1};
    Doubles m = digits(side * side, 5);
    Doubles p(m.size());
    Doubles totals(iterations);
    Doubles expected = m;
    Doubles expected_totals;
    for (int iteration = 0; iteration < iterations; ++iteration) {
      const Doubles old = expected;
      for (int64_t at = side; at < side * (side - 1); ++at) {
        if (at % side != 0 && at % side != side - 1)
          expected[at] = old[at - side] - old[at + side] + old[at - 1] - old[at + 1];
      }
      for (int64_t row = 0; row < side; ++row) expected[row * side] = expected[row * side + inner];
      for (int64_t column = 0; column < side; ++column) expected[column] = expected[inner * side + column];
      expected_totals.push_back(std::accumulate(expected.begin(), expected.end(), 0.0));
    }

    // The copy is in pieces: a short one between two long ones.
    const int64_t half = side * side / 2;
    const Command first({half}, {{p.data(), {1}}, {m.data(), {1}}}, copy);
    const Command middle({2}, {{&p[half], {1}}, {&m[half], {1}}}, copy);
    const Command last({half - 2}, {{&p[half + 2], {1}}, {&m[half + 2], {1}}}, copy);
    const Command stencil(
        {inner, inner},
        {{&m[side + 1], grid},
         {&p[1], grid},
         {&p[2 * side + 1], grid},
         {&p[side], grid},
         {&p[side + 2], grid}},
        [](Body& body) { body.sink(0, body.load(1) - body.load(2) + body.load(3) - body.load(4)); });
    const Command left({side}, {{m.data(), {side}}, {&m[inner], {side}}}, copy);
    const Command top({side}, {{m.data(), {1}}, {&m[inner * side], {1}}}, copy);
    const Command sum(
        {side * side}, {{totals.data(), {0}}, {m.data(), {1}}},
        [](Body& body) { body.sink(0, body.sum(body.load(1))); }, 0b1);
    std::deque<std::vector<void*>> places;
    std::vector<trine_command> batch;
    for (double& total : totals) {
      batch.insert(batch.end(), {first.in_batch(), middle.in_batch(true), last.in_batch(true),
                                 stencil.in_batch(), left.in_batch(), top.in_batch(), sum.in_batch()});
      batch.back().arguments.data = places.emplace_back(std::vector<void*>{&total, m.data()}).data();
    }
    launch_batch(batch);
    CHECK(m == expected);
    CHECK(totals == expected_totals);

    CHECK_EQ(batch[0].shared_launch, 0);
    CHECK_EQ(batch[3].shared_launch, side == 10 ? 1 : 0);
    CHECK_EQ(batch[4].shared_launch, side == 10 ? 1 : 0);
    CHECK_EQ(batch[5].shared_launch, 1);
  }
}

TEST_CASE("a sum in a batch has the bits of its own launch, on either side of a very large command") {
  Doubles terms(many);
  Random random(7);
  for (double& term : terms) term = random.between(-1, 1);
  double total = 0;
  const auto write = [](Body& body) { body.sink(0, body.sum(body.load(1))); };
  const Command sum({many}, {{&total, {0}}, {terms.data(), {1}}}, write, 0b1);
  sum.launch();
  const double alone = std::exchange(total, 0);

  Doubles large(int64_t{1} << 21);
  Doubles seen(2);
  const Command spread({std::ssize(large)}, {{large.data(), {1}}, {&total, {0}}}, copy);
  const Command look({2}, {{seen.data(), {1}}, {large.data(), {std::ssize(large) - 1}}}, copy);
  std::vector batch{sum.in_batch(), sum.in_batch(), spread.in_batch(), look.in_batch(), sum.in_batch()};
  launch_batch(batch);
  CHECK_EQ(total, alone);
  CHECK(seen == Doubles{alone, alone});
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
