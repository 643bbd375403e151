#include "graph/eager.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include "base/fail.hpp"
#include "graph/pass.hpp"
#include "graph/scope.hpp"
#include "runtime/before_work.hpp"
#include "runtime/host_services.hpp"
#include "runtime/profile.hpp"
#include "support/text.hpp"

namespace trine::detail {
namespace {

// Up to here, the temporaries of an expression stay in the first cache.
constexpr std::int64_t most_points = 1024;
// A reduction of stored arrays has nothing to be fused with, so only the time for which it keeps the lock
// counts.
constexpr std::int64_t most_reduced_points = 8192;

constexpr std::size_t most_inputs = 4;
constexpr std::size_t most_axes = 6;

/// All that the Program of one operation depends on.
struct Key {
  Lowering lower = nullptr;
  const DeviceState* device = nullptr;
  std::uint64_t types = 0;
  std::uint64_t classes = 0;

  bool operator==(const Key&) const = default;
  std::size_t hash() const {
    constexpr std::uint64_t odd = 0x9E3779B97F4A7C15U;
    return ((std::bit_cast<std::uint64_t>(lower) + types * odd) ^ classes) * odd >> 32U;
  }
};

/// The latest kernels, in pairs of places. It spares the call a recipe.
using Table = std::array<std::pair<Key, std::shared_ptr<Prepared>>, 512>;
Table* table = nullptr;  // Never destroyed: other threads may work during the exit.

bool may_run_at_call(const DeviceState& device) {
  // What is validated or profiled must go through `submit`, and a warm-up is for the programs of large
  // arrays.
  static const bool is_wanted = eagerness() != Eagerness::never && !validating() && !profiling();
  return is_wanted && device.is_synchronous_host() && warm_up_depth() == 0 && !Unqueued::is_on() &&
         Scope::current() == nullptr;
}

bool is_ready(const Storage& storage) { return storage.is_current() && !storage.faults.may_have_failed(); }

struct Rows {
  void* first;
  std::int64_t row_stride;
  std::int64_t stride;
};

template <std::int64_t size>
void copy_rows(const Rows to, const Rows from, std::int64_t rows, std::int64_t length) {
  for (std::int64_t row = 0; row < rows; ++row) {
    char* const into = static_cast<char*>(to.first) + row * to.row_stride * size;
    const char* const out_of = static_cast<const char*>(from.first) + row * from.row_stride * size;
    if (to.stride == 1 && from.stride == 1) {
      std::memcpy(into, out_of, length * size);
      continue;
    }
    for (std::int64_t place = 0; place < length; ++place)
      std::memcpy(into + place * to.stride * size, out_of + place * from.stride * size, size);
  }
}

template <std::int64_t size>
void scatter_row(const Rows to, const Rows from, const Rows picks, std::int64_t length) {
  for (std::int64_t place = 0; place < length; ++place) {
    const std::int64_t offset = static_cast<const std::int64_t*>(picks.first)[place * picks.stride];
    std::memcpy(static_cast<char*>(to.first) + (place * to.stride + offset) * size,
                static_cast<const char*>(from.first) + place * from.stride * size, size);
  }
}

/// Its operands are the destination and then each input that is no scalar.
ir::Program program_for(const Node& node, Storage& storage, Store store) {
  Pass pass;
  // Offsets that differ keep the operands apart.
  std::int64_t offset = 0;
  for (const Input& input : node.inputs)
    pass.add(pass.read(input, input.storage != nullptr ? ++offset : 0, input.strides));
  const std::uint16_t operand = pass.operand_for(&storage, 0, {}, node.result, store == Store::scattered);
  const bool scatters = store >= Store::masked;
  if (scatters) pass.add({Term::Kind::table, node.result, node.result, Term::written, operand});
  const std::uint16_t step = pass.add_step(node, node.inputs.size() + (scatters ? 1 : 0));
  if (!scatters) pass.add({Term::Kind::store, node.result, node.result, 0, operand, step});
  return lower(pass).program;
}

}  // namespace

Eagerness eagerness() {
  static const Eagerness chosen = [] {
    const std::string text = support::setting("TRINE_EAGER");
    if (text.empty() || text == "auto") return Eagerness::automatic;
    if (text != "always" && text != "never")
      fail<ValueError>("TRINE_EAGER: '{}' is not auto, always or never", text);
    return text == "always" ? Eagerness::always : Eagerness::never;
  }();
  return chosen;
}

bool is_tiny(const DeviceState& device, std::int64_t points) {
  return points <= most_points && may_run_at_call(device);
}

bool is_tiny(const DeviceState& device, const Node& node) {
  return may_run_at_call(device) &&
         element_count(node.domain.extents) <= (node.reduces ? most_reduced_points : most_points) &&
         node.domain.extents.size() <= most_axes && node.inputs.size() <= most_inputs && !node.subprogram &&
         !node.join;
}

bool run_if_tiny(const Node& node, Storage& storage, std::int64_t offset, const Shape& strides, Store store) {
  DeviceState& device = storage.device;
  if (!is_tiny(device, node) || !storage.is_idle()) return false;

  const bool checks = node.site.raise != nullptr;
  Key key{node.lower, &device};
  const auto note = [&](unsigned bits, auto value) {
    key.types = key.types << bits | static_cast<unsigned>(value);
  };
  std::array<ir::Walk, most_inputs + 1> walks;
  std::array<std::uint64_t, 2 * most_inputs> scalars;
  std::size_t operands = 1;
  std::size_t words = 0;
  bool has_position = false;
  for (const Input& input : node.inputs) {
    const Storage* source = input.storage;
    if (input.source == Input::Source::scalar) {
      scalars[words++] = input.bits[0];
      if (input.dtype >= complex64) scalars[words++] = input.bits[1];
    } else if (source == nullptr) {
      if (std::exchange(has_position, true)) return false;
      walks[operands++] = {nullptr, input.strides.begin(), 0};
    } else {
      // A scatter must read its own destination through the operand that it writes.
      if (!is_ready(*source) || (store >= Store::masked && source == &storage)) return false;
      walks[operands++] = {source->address(input.offset), input.strides.begin(), itemsize(input.dtype)};
    }
    note(2, input.source);
    note(4, input.dtype);
    note(4, input.as);
    note(1, has_loose_bools(source, input.dtype));
  }
  note(3, node.inputs.size());
  note(4, node.dtype);
  note(4, node.result);
  note(3, store);
  note(1, checks);

  if (storage.data == nullptr && !storage.allocate_quickly()) storage.allocate(node.name);
  walks[0] = {storage.address(offset), strides.begin(), itemsize(node.result)};
  std::array<std::int64_t, most_axes + 2> extents;
  std::array<void*, most_inputs + 1> data;
  std::array<std::int64_t, extents.size() * data.size()> steps;
  std::array<std::uint8_t, most_inputs + 1> classes;
  const ir::DomainClass merged = ir::merge_axes(node.domain, node.reduces, {walks.data(), operands},
                                                {extents.data(), data.data(), steps.data(), classes.data()});
  key.classes = merged.kept_rank | merged.reduced_rank << 4U | merged.row_multiple << 8U |
                static_cast<unsigned>(merged.reduces_innermost) << 13U |
                static_cast<unsigned>(merged.wide_index) << 14U;
  for (std::size_t operand = 0; operand < operands; ++operand)
    key.classes |= std::uint64_t{classes[operand]} << (16 + 8 * operand);

  if (table == nullptr) table = new Table;
  auto* entry = &(*table)[key.hash() % table->size() & ~std::size_t{1}];
  if (entry->first != key && (++entry)->first != key) {
    announce_work();
    ir::Program program = program_for(node, storage, store);
    ir::set_classes(program, merged, classes.data());
    *entry = {key, device.prepare(program, node.name)};
    std::swap(*entry, entry[-1]);
    --entry;
  }
  trine_fault fault{};
  device.launch(*entry->second,
                {extents.data(), data.data(), steps.data(), scalars.data(), checks ? &fault : nullptr},
                node.name);
  // The error of a check belongs to whoever reads the result, so the operation is queued after all.
  if (fault.site != 0) storage.deallocate();
  return fault.site == 0;
}

bool copy_if_tiny(const View& destination, std::int64_t points, const Input& source) {
  Storage& target = *destination.storage;
  const std::size_t rank = destination.shape.size();
  const bool is_number = source.storage == nullptr;
  if (points > most_points || rank > 2 || !target.is_idle() || !is_ready(target) ||
      (is_number ? source.dtype == complex64
                 : !is_ready(*source.storage) || has_loose_bools(source.storage, source.dtype)) ||
      !may_run_at_call(target.device))
    return false;
  const auto last = [&](const Shape& list, std::size_t back, std::int64_t otherwise) {
    return rank > back ? list[rank - 1 - back] : otherwise;
  };
  const Rows to{target.address(destination.offset), last(destination.strides, 1, 0),
                last(destination.strides, 0, 0)};
  ElementBits number = source.bits;
  const Rows from = is_number ? Rows{number.data(), 0, 0}
                              : Rows{source.storage->address(source.offset), last(source.strides, 1, 0),
                                     last(source.strides, 0, 0)};
  constexpr std::array copiers{copy_rows<1>, copy_rows<2>, copy_rows<4>, copy_rows<8>, copy_rows<16>};
  copiers[std::countr_zero(static_cast<std::uint64_t>(itemsize(destination.dtype)))](
      to, from, last(destination.shape, 1, 1), last(destination.shape, 0, 1));
  ++target.version;
  return true;
}

bool is_short_scatter(const DeviceState& device, std::int64_t points) {
  constexpr std::int64_t most_scattered_points = 32768;
  return points > 0 && points <= most_scattered_points && may_run_at_call(device);
}

bool scatter_in_order(const View& destination, const Input& values, const View& offsets) {
  Storage& target = *destination.storage;
  const Shape& shape = destination.shape;
  if (shape.empty() || !target.is_idle() || !is_ready(target) || !is_ready(*values.storage) ||
      !is_ready(*offsets.storage) || has_loose_bools(values.storage, values.dtype))
    return false;
  constexpr std::array scatterers{scatter_row<1>, scatter_row<2>, scatter_row<4>, scatter_row<8>,
                                  scatter_row<16>};
  const std::int64_t size = itemsize(destination.dtype);
  const std::size_t last = shape.size() - 1;
  for (std::int64_t row = 0; row < element_count(shape) / shape[last]; ++row) {
    const auto row_of = [&](Storage& storage, std::int64_t offset, const Shape& strides, std::int64_t bytes) {
      std::int64_t rest = row;
      for (std::size_t axis = last; axis-- > 0; rest /= shape[axis])
        offset += rest % shape[axis] * strides[axis] * bytes;
      return Rows{storage.address(offset), 0, strides[last]};
    };
    scatterers[std::countr_zero(static_cast<std::uint64_t>(size))](
        row_of(target, destination.offset, destination.strides, size),
        row_of(*values.storage, values.offset, values.strides, size),
        row_of(*offsets.storage, offsets.offset, offsets.strides, itemsize(int64)), shape[last]);
  }
  ++target.version;
  return true;
}

void forget_tiny_kernels() { delete std::exchange(table, nullptr); }

}  // namespace trine::detail
