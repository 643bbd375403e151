// Makes the MPI at hand claim to be CUDA-aware, and watches what it is given, under the stub driver.
#include <exception>
#include <iostream>
#include <vector>

#include <trine/mpi.hpp>
#include <trine/trine.hpp>

#include "support/shared_library.hpp"

namespace {

int buffers_seen = 0;
int buffers_on_gpu = 0;

void inspect(const void* buffer) {
  static const trine::support::SharedLibrary driver("the driver", {"libcuda.so.1"});
  constexpr int device_ordinal = 9;
  int device = 0;
  ++buffers_seen;
  if (driver.find<int(int*, int, const void*)>("cuPointerGetAttribute")(&device, device_ordinal, buffer) == 0)
    ++buffers_on_gpu;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {
int MPIX_Query_cuda_support() { return 1; }

int MPI_Isend(const void* buffer, int count, MPI_Datatype type, int destination, int tag,
              MPI_Comm communicator, MPI_Request* request) {
  inspect(buffer);
  return PMPI_Isend(buffer, count, type, destination, tag, communicator, request);
}

int MPI_Recv(void* buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm communicator,
             MPI_Status* status) {
  inspect(buffer);
  return PMPI_Recv(buffer, count, type, source, tag, communicator, status);
}

int MPI_Allreduce(const void* given, void* buffer, int count, MPI_Datatype type, MPI_Op operation,
                  MPI_Comm communicator) {
  inspect(buffer);
  return PMPI_Allreduce(given, buffer, count, type, operation, communicator);
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  const trine::Array received = *trine::mpi::sendrecv(trine::asarray(std::vector(100, 6)), 0, 0);
  trine::mpi::allreduce(trine::ones(3));
  std::cout << received[2].item<int>() << " on " << received.device() << "; " << buffers_on_gpu << " of "
            << buffers_seen << " buffers were a GPU's\n";
  MPI_Finalize();
} catch (const std::exception& error) {
  std::cout << error.what();
  return 1;
}
