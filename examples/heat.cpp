// Heat spreads through a square plate whose edges are kept at 0. Each rank has a band of the rows, and swaps
// its outer ones with its neighbours before every step. The result is the same for any number of ranks.
//   mpicxx -std=c++20 heat.cpp $(pkg-config --cflags --libs trine) -o heat
//   mpirun -n 4 ./heat 1000 500 plate.npy
#include <cstdint>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include <trine/mpi.hpp>
#include <trine/trine.hpp>

namespace {

using trine::Array;
using trine::Slice;

std::int64_t at_least(std::int64_t least, const std::string& text) {
  std::istringstream digits(text);
  std::int64_t number = 0;
  if (digits >> number && digits.eof() && number >= least) return number;
  throw trine::ValueError("'" + text + "' is not a whole number of " + std::to_string(least) + " or more");
}

void simulate(int rank, int ranks, std::int64_t side, std::int64_t steps, const std::string& path) {
  const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
  const std::int64_t first = side * rank / ranks;
  const std::int64_t end = side * (rank + 1) / ranks;

  // The band has a border all round, of the plate's edge or of a neighbour's row.
  const Array band = trine::zeros({end - first + 2, side + 2});
  const Slice inner{1, -1};
  const Slice before{0, -2};
  const Slice after{.start = 2};
  const Array row = trine::arange(first, end)[{Slice{}, trine::newaxis}];
  band[{inner, inner}] = trine::where((row < side / 2) & (trine::arange(side) < row), 100.0, 0.0);

  for (std::int64_t step = 0; step < steps; ++step) {
    if (const auto halo = trine::mpi::sendrecv(band[1], above, below)) band[-1] = *halo;
    if (const auto halo = trine::mpi::sendrecv(band[-2], below, above)) band[0] = *halo;
    band[{inner, inner}] = 0.2 * (band[{inner, inner}] + band[{before, inner}] + band[{after, inner}] +
                                  band[{inner, before}] + band[{inner, after}]);
  }

  const Array own = band[{inner, inner}];
  const Array hottest = trine::mpi::allreduce(trine::max(own), trine::mpi::Reduction::max);
  if (rank > 0) return trine::mpi::send(own, 0);
  std::vector<Array> bands{own};
  for (int other = 1; other < ranks; ++other) bands.push_back(trine::mpi::recv(other));
  trine::save(path, trine::concat(bands));
  std::cout << ranks << " x " << own.device().name() << ": the hottest point is at " << hottest.item<double>()
            << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  // Trine has threads, though only this one calls MPI.
  int granted = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    if (argc != 4) throw trine::ValueError("usage: heat SIDE STEPS PLATE.npy");
    simulate(rank, ranks, at_least(ranks, argv[1]), at_least(0, argv[2]), argv[3]);
  } catch (const std::exception& error) {
    std::cerr << "heat: " << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);  // The others would wait for this rank.
  }
  MPI_Finalize();
}
