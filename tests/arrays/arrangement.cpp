// The values written out here are NumPy's.
#include <trine/arrangement.hpp>
#include <trine/indexing.hpp>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("arrangement");

TEST_CASE("a number counts parts, and a list gives the cuts") {
  CHECK_ARRAY(split(arange(6), 3).at(1), int64, {2}, {2, 3});
  CHECK_ARRAY(split(arange(6), {4}).at(1), int64, {2}, {4, 5});
  CHECK_THROWS_AS(split(arange(6), 4), ValueError);
}

TEST_CASE("blocks, insertions and deletions") {
  const Array x = arange(2);
  CHECK_ARRAY(block({{x, x}, {x + 2, x}}), int64, {2, 4}, {0, 1, 0, 1, 2, 3, 0, 1});
  CHECK_ARRAY(block({{x}, {x}}), int64, {2, 2}, {0, 1, 0, 1});
  CHECK_ARRAY(insert(x, 1, 7), int64, {3}, {0, 7, 1});
  CHECK_ARRAY(insert(x, asarray({2, 0}), asarray({8, 9})), int64, {4}, {9, 0, 1, 8});
  CHECK_ARRAY(delete_(arange(4), Slice{.step = 2}), int64, {2}, {1, 3});
  CHECK_ARRAY(delete_(arange(3), 0), int64, {2}, {1, 2});
}

TEST_CASE("views as another dtype, and partitions") {
  CHECK_ARRAY(view_as(asarray({1.0F, -2.0F}), uint32), uint32, {2}, {0x3F800000, 0xC0000000});
  CHECK_EQ(partition(asarray({7, 1, 5, 3}), 2)[2].item<int>(), 5);
  CHECK_EQ(argpartition(asarray({7, 1, 5, 3}), {0, -1})[-1].item<int>(), 0);
}

TEST_CASE("strided views stay in their memory") {
  CHECK_ARRAY(sliding_window_view(arange(3), 2), int64, {2, 2}, {0, 1, 1, 2});
  CHECK_FALSE(as_strided(arange(3), {2, 2}, {1, 1}).writable());
  CHECK_THROWS_AS(as_strided(arange(3), {2, 2}, {2, 1}), ValueError);
}

TEST_CASE("picking and writing by conditions") {
  const Array x = arange(4);
  CHECK_ARRAY(select({x < 1, x < 3}, {7, x}, -1), int64, {4}, {7, 1, 2, -1});
  CHECK_ARRAY(choose(x, {x, 9}, IndexMode::wrap), int64, {4}, {0, 9, 2, 9});
  place(x, x > 0, asarray({5, 6}));
  CHECK_ARRAY(x, int64, {4}, {0, 5, 6, 5});
  CHECK_ARRAY(packbits(x), uint8, {1}, {0x70});
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
