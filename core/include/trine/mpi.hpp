// Arrays between MPI's ranks. It is all in this header, so that it is built with your own MPI, and
// <trine/trine.hpp> leaves it out.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <mpi.h>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/error.hpp>
#include <trine/manipulation.hpp>
#include <trine/sharing.hpp>

namespace trine::mpi {

struct Channel {
  int tag = 0;
  MPI_Comm communicator = MPI_COMM_WORLD;
};

enum class Reduction : std::uint8_t { sum, prod, min, max };

/// Whether arrays of this device go through the host, as a GPU's do. A CUDA-aware MPI would need the
/// GPU's context to be current from before MPI_Init, and older builds cannot share a memory pool between
/// processes.
inline bool is_staged(Device device) { return !device.uses_host_memory(); }

namespace detail {

/// MPI counts in an int.
inline constexpr std::int64_t piece_bytes = std::int64_t{1} << 30;

/// One call. By default MPI answers a bad argument by ending every rank, so they are checked here.
class Call {
 public:
  Call(const char* name, MPI_Comm communicator) : name_(std::string("mpi::") + name + ": ") {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (started == 0 || ended != 0) fail("it must come between MPI_Init and MPI_Finalize");
    if (communicator == MPI_COMM_NULL) fail("the communicator is MPI_COMM_NULL");
    int joins_two_groups = 0;
    check(MPI_Comm_test_inter(communicator, &joins_two_groups));
    if (joins_two_groups != 0) fail("intercommunicators are not supported");
    check(MPI_Comm_size(communicator, &ranks_));
  }

  template <class Kind = ValueError>
  [[noreturn]] void fail(const std::string& reason) const {
    throw Kind(name_ + reason);
  }

  void check(int status) const {
    if (status == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    fail<BackendError>(text.data());
  }

  void require_rank(int rank) const {
    if (rank < 0 || rank >= ranks_)
      fail("there is no rank " + std::to_string(rank) + " among " + std::to_string(ranks_));
  }

  void require_tag(int tag) const {
    int* highest = nullptr;
    int found = 0;
    check(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&highest), &found));
    if (tag < 0 || tag > *highest)
      fail("the tag " + std::to_string(tag) + " is not from 0 to " + std::to_string(*highest));
  }

 private:
  std::string name_;
  int ranks_ = 0;
};

/// Goes ahead of the elements, so that they cannot be taken for another dtype or shape.
struct Label {
  static constexpr std::int64_t our_mark = 0x01'65'6e'69'72'74;  // "trine", and a version.

  Label() = default;
  explicit Label(const Array& array)
      : mark(our_mark), dtype(static_cast<std::int64_t>(array.dtype())), ndim(array.ndim()) {
    std::copy(array.shape().begin(), array.shape().end(), extents.begin());
  }

  bool is_valid() const {
    return mark == our_mark && dtype >= 0 && dtype <= static_cast<std::int64_t>(complex128) && ndim >= 0 &&
           ndim <= std::ssize(extents);
  }
  Shape shape() const { return std::vector(extents.begin(), extents.begin() + ndim); }

  std::int64_t mark = 0;
  std::int64_t dtype = 0;
  std::int64_t ndim = 0;
  std::array<std::int64_t, 64> extents{};
};

inline Device reachable_from(Device device) { return is_staged(device) ? host_device() : device; }

/// The elements in row-major order, where MPI can read them.
inline Memory packed(const Array& array) {
  return share(ravel(array).to_device(reachable_from(array.device())));
}

/// Calls `action(address, bytes)`.
template <class Action>
void for_each_piece(const Memory& flat, const Action& action) {
  const std::int64_t bytes = flat.shape[0] * itemsize(flat.dtype);
  for (std::int64_t done = 0; done < bytes; done += piece_bytes)
    action(static_cast<char*>(flat.data) + done, static_cast<int>(std::min(piece_bytes, bytes - done)));
}

/// Sends the array while `meanwhile` runs.
template <class Action>
void send_during(const Call& call, const Array& array, int destination, Channel channel,
                 const Action& meanwhile) {
  if (destination == MPI_PROC_NULL) return meanwhile();
  call.require_rank(destination);
  auto parcel = std::make_unique<std::pair<Label, Memory>>(Label(array), packed(array));
  std::vector<MPI_Request> requests;
  const auto start = [&](const void* address, int bytes) {
    call.check(MPI_Isend(address, bytes, MPI_BYTE, destination, channel.tag, channel.communicator,
                         &requests.emplace_back(MPI_REQUEST_NULL)));
  };
  try {
    start(&parcel->first, sizeof(Label));
    for_each_piece(parcel->second, start);
    meanwhile();
    call.check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
  } catch (...) {
    // Waiting might never end, and MPI may still read the memory.
    static_cast<void>(parcel.release());
    for (MPI_Request& request : requests) {
      if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
    }
    throw;
  }
}

inline Array receive(const Call& call, int source, Channel channel, Device device) {
  const Device reachable = reachable_from(device);
  MPI_Status next;
  call.check(MPI_Probe(source, channel.tag, channel.communicator, &next));
  const auto take = [&](void* address, int bytes) {
    call.check(MPI_Recv(address, bytes, MPI_BYTE, next.MPI_SOURCE, next.MPI_TAG, channel.communicator,
                        MPI_STATUS_IGNORE));
  };
  int bytes = 0;
  call.check(MPI_Get_count(&next, MPI_BYTE, &bytes));
  Label label;
  if (bytes == sizeof label) take(&label, bytes);
  if (!label.is_valid())
    call.fail("the next message from rank " + std::to_string(next.MPI_SOURCE) + " is not one of mpi::send's");
  const Array array = empty(label.shape(), static_cast<DType>(label.dtype), reachable);
  for_each_piece(share(ravel(array)), take);
  return array.to_device(device);
}

/// Every rank comes to the same verdict, so none is left waiting.
inline void require_same_everywhere(const Call& call, const Array& array, Reduction reduction,
                                    MPI_Comm communicator) {
  const Label label(array);
  std::vector<std::int64_t> own{static_cast<std::int64_t>(reduction), label.dtype, label.ndim};
  own.insert(own.end(), label.extents.begin(), label.extents.end());
  // The greatest of the negated numbers is the least.
  for (std::size_t place = 0, count = own.size(); place < count; ++place) own.push_back(-own[place]);
  std::vector<std::int64_t> greatest(own.size());
  call.check(MPI_Allreduce(own.data(), greatest.data(), static_cast<int>(own.size()), MPI_INT64_T, MPI_MAX,
                           communicator));
  if (greatest != own) {
    call.fail("the ranks differ in dtype, shape or reduction; this one has " +
              std::string(name(array.dtype())) + " " + to_string(array.shape()));
  }
}

/// Of the dtypes that `allreduce` works in.
inline MPI_Datatype datatype_of(DType dtype) {
  switch (dtype) {
    case int32: return MPI_INT32_T;
    case int64: return MPI_INT64_T;
    case float32: return MPI_FLOAT;
    case float64: return MPI_DOUBLE;
    case complex64: return MPI_C_FLOAT_COMPLEX;
    default: return MPI_C_DOUBLE_COMPLEX;
  }
}

inline Array combined(const Call& call, const Array& array, Reduction reduction, MPI_Comm communicator) {
  const std::array<MPI_Op, 4> operations{MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
  // A copy, since the result takes its place.
  const Array flat = copy(ravel(array)).to_device(reachable_from(array.device()));
  for_each_piece(share(flat), [&](void* address, int bytes) {
    call.check(MPI_Allreduce(MPI_IN_PLACE, address, bytes / static_cast<int>(itemsize(array.dtype())),
                             datatype_of(array.dtype()), operations.at(static_cast<std::size_t>(reduction)),
                             communicator));
  });
  return reshape(flat.to_device(array.device()), array.shape());
}

}  // namespace detail

/// Sends the elements with their dtype and shape, for `recv` or `sendrecv` to take. It may wait for that.
inline void send(const Array& array, int destination, Channel channel = {}) {
  const detail::Call call("send", channel.communicator);
  call.require_tag(channel.tag);
  detail::send_during(call, array, destination, channel, [] {});
}

/// The next array from this rank, on the default device. It takes MPI_ANY_SOURCE and MPI_ANY_TAG.
inline Array recv(int source, Channel channel = {}) {
  const detail::Call call("recv", channel.communicator);
  if (source != MPI_ANY_SOURCE) call.require_rank(source);
  if (channel.tag != MPI_ANY_TAG) call.require_tag(channel.tag);
  return detail::receive(call, source, channel, default_device());
}

/// Both at once, so that a ring of ranks cannot deadlock. The result is on the device of `array`.
/// Either rank may be MPI_PROC_NULL, as at the edge of a grid; nothing comes from that.
inline std::optional<Array> sendrecv(const Array& array, int destination, int source, Channel channel = {}) {
  const detail::Call call("sendrecv", channel.communicator);
  if (source != MPI_ANY_SOURCE && source != MPI_PROC_NULL) call.require_rank(source);
  call.require_tag(channel.tag);
  std::optional<Array> received;
  detail::send_during(call, array, destination, channel, [&] {
    if (source != MPI_PROC_NULL) received = detail::receive(call, source, channel, array.device());
  });
  return received;
}

/// The ranks' arrays, combined element by element as by `add`, `multiply`, `minimum` or `maximum`.
inline Array allreduce(const Array& array, Reduction reduction = Reduction::sum,
                       MPI_Comm communicator = MPI_COMM_WORLD) {
  const detail::Call call("allreduce", communicator);
  detail::require_same_everywhere(call, array, reduction, communicator);
  const DType dtype = array.dtype();
  const bool compares = reduction == Reduction::min || reduction == Reduction::max;
  const auto combined = [&](const Array& values, Reduction how) {
    return detail::combined(call, values, how, communicator);
  };
  if (dtype == complex64 || dtype == complex128) {
    if (compares) call.fail<TypeError>("complex numbers have no order");
    return combined(array, reduction);
  }
  if (dtype == float16 || dtype == float32 || dtype == float64) {
    const Array wide = astype(array, result_type(dtype, float32));
    Array result = astype(combined(wide, reduction), dtype);
    if (!compares) return result;
    // MPI leaves open what becomes of a NaN.
    return where(combined(astype(isnan(array), int32), Reduction::max),
                 std::numeric_limits<float>::quiet_NaN(), result);
  }
  // Some MPIs saturate sums of narrow integers, or compare unsigned ones as if they had a sign.
  const Array wide = astype(array, result_type(dtype, int32) == int32 ? int32 : int64);
  const std::int64_t sign = dtype == uint64 && compares ? std::numeric_limits<std::int64_t>::min() : 0;
  return astype(combined(wide ^ sign, reduction) ^ sign, dtype);
}

}  // namespace trine::mpi
