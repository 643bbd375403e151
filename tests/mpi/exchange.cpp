// Every rank runs these cases, in step. The `mpi` suite starts three.
#define DOCTEST_CONFIG_IMPLEMENT
#include <iostream>
#include <sstream>

#include <trine/mpi.hpp>

#include "tests/helpers.hpp"

namespace trine::test {
namespace {

using mpi::Reduction;

int rank = 0;
constexpr int ranks = 3;
int next() { return (rank + 1) % ranks; }
int previous() { return (rank + ranks - 1) % ranks; }

Values values_of(int owner, DType dtype, int64_t count) { return Random(owner).values(dtype, count); }

TEST_CASE("arrays go round a ring with their dtypes and shapes") {
  for (const DType dtype : all_dtypes) {
    // The last is past the size up to which MPI sends without waiting.
    for (const Shape& shape : {Shape{}, Shape{0, 3}, Shape{2, 3, 4}, Shape::filled(64, 1), Shape{many}}) {
      const int64_t count = empty(shape).size();
      const Array own = make(dtype, values_of(rank, dtype, count), shape);
      const Array received = mpi::sendrecv(own, next(), previous()).value_or(Array());
      CHECK_ARRAY(received, dtype, shape, values_of(previous(), dtype, count));
      CHECK_EQ(received.device(), own.device());
    }
  }
}

TEST_CASE("views and pending results arrive in row-major order") {
  const Array grid = make(int32, {0, 1, 2, 3, 4, 5}, {2, 3});
  const auto passed = [](const Array& array) {
    return mpi::sendrecv(array, next(), previous()).value_or(Array());
  };
  CHECK_ARRAY(passed(transpose(grid)), int32, {3, 2}, {0, 3, 1, 4, 2, 5});
  CHECK_ARRAY(passed(transpose(grid) + rank) - previous(), int32, {3, 2}, {0, 3, 1, 4, 2, 5});
  CHECK_ARRAY(passed(grid[{Slice{}, 1}]), int32, {1, 4});
  CHECK_ARRAY(passed(flip(grid[1])), int32, {5, 4, 3});
  CHECK_ARRAY(passed(broadcast_to(grid[{1, 1}], {3})), int32, {4, 4, 4});
  CHECK_ARRAY(passed(astype(grid[0], float16)), float16, {0, 1, 2});
}

TEST_CASE("send and recv keep tags, sources and communicators apart") {
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &other);
  if (rank > 0) mpi::send(full(rank, rank), 0, {.tag = rank, .communicator = other});
  if (rank == 0) {
    int64_t total = 0;
    for (int turn = 1; turn < ranks; ++turn) {
      const Array array = mpi::recv(MPI_ANY_SOURCE, {MPI_ANY_TAG, other});
      CHECK_EQ(sum(array).item<int64_t>(), array.size() * array.size());
      total += array.size();
    }
    CHECK_EQ(total, 3);
  }
  CHECK_ARRAY(mpi::allreduce(ones(1), Reduction::sum, MPI_COMM_SELF), float64, {1});
  MPI_Comm_free(&other);
}

TEST_CASE("nothing goes to or comes from MPI_PROC_NULL") {
  const auto received =
      mpi::sendrecv(full(1, rank), rank < 2 ? rank + 1 : MPI_PROC_NULL, rank > 0 ? rank - 1 : MPI_PROC_NULL);
  CHECK_EQ(received ? received->item<int>() : -1, rank - 1);
}

TEST_CASE("allreduce wraps integers, and orders them by their own sign") {
  for (const DType dtype : integer_dtypes) {
    CAPTURE(dtype);
    // Enough of them for MPI's vector code.
    const auto each = [](Real value) { return tiled({value}, 1000); };
    const Real top = highest_of(dtype);
    const Array own = make(dtype, each(rank == 0 ? top : rank + 1));
    const Real bottom = lowest_of(dtype);
    CHECK_ARRAY(mpi::allreduce(own), dtype, each(bottom + 4));
    CHECK_ARRAY(mpi::allreduce(own, Reduction::prod), dtype, each(bottom < 0 ? -6 : top - 5));
    CHECK_ARRAY(mpi::allreduce(own, Reduction::min), dtype, each(2));
    CHECK_ARRAY(mpi::allreduce(own, Reduction::max), dtype, each(top));
    CHECK_ARRAY(own, dtype, each(rank == 0 ? top : rank + 1));
  }
  const Array flags = make(bool_, {0, rank == 1 ? 1.0 : 0.0, 1});
  CHECK_ARRAY(mpi::allreduce(flags), bool_, {0, 1, 1});
  CHECK_ARRAY(mpi::allreduce(flags, Reduction::min), bool_, {0, 0, 1});
}

TEST_CASE("allreduce passes on a NaN from any rank") {
  for (const DType dtype : {float16, float32, float64}) {
    Values values{1, 1, 1, rank + 1.0};
    values[rank] = nan;
    const Array own = transpose(astype(make(float64, values, {2, 2}), dtype));
    const auto reduced = [&](Reduction how) {
      const Array result = mpi::allreduce(own, how);
      CHECK_EQ(result.dtype(), dtype);
      return astype(result, float64);
    };
    CHECK_ARRAY(reduced(Reduction::sum), float64, {2, 2}, {nan, nan, nan, 6});
    CHECK_ARRAY(reduced(Reduction::min), float64, {2, 2}, {nan, nan, nan, 1});
    CHECK_ARRAY(reduced(Reduction::max), float64, {2, 2}, {nan, nan, nan, 3});
  }
  for (const DType dtype : complex_dtypes) {
    const Array own = make(dtype, {Exact(rank, 1)}, {});
    CHECK_ARRAY(mpi::allreduce(own), dtype, {}, {Exact(3, 3)});
    CHECK_ARRAY(mpi::allreduce(own, Reduction::prod), dtype, {}, {Exact(-3, 1)});
    CHECK_ERROR(mpi::allreduce(own, Reduction::max), TypeError, "complex numbers have no order");
  }
  CHECK_ARRAY(mpi::allreduce(ones({0, 2})), float64, {0, 2}, {});
}

TEST_CASE("bad arguments raise, where MPI would end the job") {
  const Array x = ones(2);
  CHECK_ERROR(mpi::send(x, 3), ValueError, "mpi::send: there is no rank 3 among 3");
  CHECK_ERROR(mpi::recv(MPI_PROC_NULL), ValueError, "there is no rank");
  CHECK_ERROR(mpi::sendrecv(x, next(), -77), ValueError, "there is no rank -77");
  CHECK_ERROR(mpi::send(x, 0, {.tag = -5}), ValueError, "the tag -5 is not from 0 to");
  CHECK_ERROR(mpi::recv(0, {.communicator = MPI_COMM_NULL}), ValueError, "MPI_COMM_NULL");
  const std::string differ = "the ranks differ in dtype, shape or reduction";
  CHECK_ERROR(mpi::allreduce(ones(rank == 1 ? 3 : 2)), ValueError, differ);
  CHECK_ERROR(mpi::allreduce(ones(2, rank == 2 ? int64 : float64)), ValueError, differ);
  CHECK_ERROR(mpi::allreduce(x, rank == 0 ? Reduction::min : Reduction::max), ValueError, differ);
  CHECK_ARRAY(mpi::allreduce(x), float64, {3, 3});
}

TEST_CASE("a message that is not an array is left for its owner") {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(&rank, 1, MPI_INT, next(), 0, MPI_COMM_WORLD, &request);
  CHECK_ERROR(mpi::recv(previous()), ValueError, "is not one of mpi::send's");
  int sender = -1;
  MPI_Recv(&sender, 1, MPI_INT, previous(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK_EQ(sender, previous());
}

TEST_CASE("an array of more bytes than an int can count") {
  if (default_device().name() != "openmp" || default_device().info().total_bytes < int64_t{12} << 30) return;
  constexpr int64_t count = (int64_t{1} << 28) + 5;
  if (rank == 1) mpi::send(arange(count), 0);
  if (rank == 0) CHECK(all(mpi::recv(1) == arange(count)).item<bool>());
}

}  // namespace
}  // namespace trine::test

int main(int argc, char** argv) try {
  using namespace trine::test;
  const std::string early = wrong_error([] { trine::mpi::recv(0); }, typeid(trine::ValueError), "MPI_Init");
  int granted = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::ostringstream report;
  doctest::Context context(argc, argv);
  context.setCout(&report);
  const bool passed = context.run() == 0 && early.empty();
  const char* route = trine::mpi::is_staged(trine::default_device()) ? "staged\n" : "direct\n";
  std::cout << (passed ? route : early + report.str());
  MPI_Finalize();
  return passed ? 0 : 1;
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
