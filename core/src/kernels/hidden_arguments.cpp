#include "kernels/hidden_arguments.hpp"

#include <trine/creation.hpp>

#include "array/state.hpp"
#include "graph/scope.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {
namespace {

Array constants_on(DeviceState& device, const HiddenArgument& table, std::size_t place, Uploads& uploads) {
  const auto upload = [&] {
    return from_host(table.bytes.data(), table.size, table.dtype, Access::device(device));
  };
  // A recording may use only the arrays that it has been given, or has made.
  if (Scope::current() != nullptr) return upload();
  {
    const RuntimeLock lock;
    if (const auto found = uploads.find({place, &device}); found != uploads.end()) return found->second;
  }
  Array array = upload();
  const RuntimeLock lock;
  uploads.try_emplace({place, &device}, array);
  return array;
}

}  // namespace

void append_hidden(std::span<const HiddenArgument> hidden, Uploads& uploads, std::int64_t points,
                   DeviceState& device, const char* kernel, std::vector<tracing::Argument>& arguments) {
  for (std::size_t place = 0; place < hidden.size(); ++place) {
    const HiddenArgument& each = hidden[place];
    if (each.kind == HiddenArgument::Kind::constants) {
      arguments.push_back({constants_on(device, each, place, uploads)});
      continue;
    }
    const Shape shape = each.shape(points);
    arguments.push_back({make_stored(shape, row_major_order(shape.size()), each.dtype, device, kernel)});
  }
}

}  // namespace trine::detail
