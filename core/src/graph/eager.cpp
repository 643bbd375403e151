#include "graph/eager.hpp"

#include <algorithm>
#include <string>

#include "base/fail.hpp"
#include "graph/plan_cache.hpp"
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

struct Scratch {
  Pass pass;
  std::vector<ir::Placement> placements;
  ir::Layout layout;
};

bool may_run_at_call(const DeviceState& device) {
  // What is validated or profiled must go through `submit`, and a warm-up is for the programs of large
  // arrays.
  static const bool is_wanted = eagerness() != Eagerness::never && !validating() && !profiling();
  return is_wanted && device.is_synchronous_host() && warm_up_depth == 0 && !Unqueued::is_on();
}

bool is_ready(const Input& input) {
  return input.storage == nullptr ||
         (input.storage->is_current() && !input.storage->faults.may_have_failed());
}

void describe(const Node& node, const Destination& destination, Pass& pass) {
  pass.clear();
  pass.domain = node.domain;
  for (const Input& input : node.inputs) pass.add(pass.read(input, input.offset, input.strides));
  const std::uint16_t operand = pass.operand_for(destination.storage, destination.offset, destination.strides,
                                                 node.result, destination.store == Store::scattered);
  const bool scatters = destination.store >= Store::masked;
  if (scatters) pass.add({Term::Kind::table, node.result, node.result, Term::written, operand});
  const std::uint16_t step = pass.add_step(node, node.inputs.size() + (scatters ? 1 : 0));
  if (!scatters) pass.add({Term::Kind::store, node.result, node.result, 0, operand, step});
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

bool run_if_tiny(const Node& node, const Destination& destination) {
  Storage& storage = *destination.storage;
  DeviceState& device = storage.device;
  const std::int64_t points = element_count(node.domain.extents);
  if (points > (node.reduces ? most_reduced_points : most_points) || node.subprogram || node.join ||
      !storage.is_idle() || !std::ranges::all_of(node.inputs, is_ready) || !may_run_at_call(device))
    return false;

  static Scratch& scratch = *new Scratch;  // Never destroyed: other threads may work during the exit.
  auto& [pass, placements, layout] = scratch;
  describe(node, destination, pass);
  Plan& plan = plan_for(pass);
  if (storage.data == nullptr && !storage.allocate_quickly()) storage.allocate(node.name);
  plan.place(pass, placements);
  Variant& variant = *plan.lay_out(device, node.domain, placements, layout);
  std::shared_ptr<Prepared> kernel = variant.kernel.lock();
  if (!kernel) {
    announce_work();
    variant.kernel = kernel = device.prepare(variant.program, node.name);
  }
  trine_fault fault{};
  trine_command command{DeviceState::handle_of(*kernel),
                        layout.arguments(pass.scalars.data(), pass.sites.empty() ? nullptr : &fault), 0, 0};
  std::size_t started = 0;
  device.launch({&command, 1}, started, node.name);
  // The error of a check belongs to whoever reads the result, so the operation is queued after all.
  if (fault.site != 0) storage.deallocate();
  return fault.site == 0;
}

}  // namespace trine::detail
