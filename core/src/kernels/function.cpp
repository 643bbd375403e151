// Finds the trace that suits a call, and runs it.
#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include <trine/manipulation.hpp>
#include <trine/recording.hpp>
#include <trine/reduction.hpp>

#include "array/launch.hpp"
#include "base/fail.hpp"
#include "graph/regions.hpp"
#include "kernels/arguments.hpp"
#include "kernels/launcher.hpp"
#include "kernels/trace.hpp"
#include "kernels/variants.hpp"
#include "ops/apply.hpp"
#include "ops/distributions.hpp"
#include "runtime/runtime_lock.hpp"
#include "support/groups.hpp"
#include "validation/validate.hpp"

namespace trine::tracing {

using namespace detail;

namespace {

using Part = Origin::Part;

/// A trace, and what its function's literals are at this call.
struct Recording {
  std::shared_ptr<const Trace> trace;
  std::shared_ptr<Uploads> uploads;    ///< Null if the trace has no hidden arguments.
  std::shared_ptr<Variants> variants;  ///< Null if all the trace's checks must stay.
  std::vector<Literal> literals;
};

/// A call together with its trace.
class Invocation {
 public:
  Invocation(const Description& description, Call& call, DeviceState& device, Recording recording)
      : description_(description),
        name_(description.name.c_str()),
        call_(call),
        device_(device),
        trace_(std::move(recording.trace)),
        uploads_(std::move(recording.uploads)),
        variants_(std::move(recording.variants)),
        literals_(std::move(recording.literals)),
        given_(call.arguments.size()) {
    if (call.shape) shape_ = *call.shape;
    for (std::size_t argument = 0; argument < call.arguments.size() && !call.shape; ++argument) {
      if (is_array(argument)) shape_ = broadcast_pair(shape_, array(argument).shape(), name_);
    }
    checked_bytes(shape_, 1, name_);
  }

  /// Replaces each array that is only read, and that overlaps one that is written, with a copy.
  bool separate_overlaps() {
    bool copied = false;
    for (std::size_t written = 0; written < call_.arguments.size(); ++written) {
      if (!trace_->writes[written]) continue;
      require_own_writable(call_.arguments[written], description_.parameter(written), name_);
      for (std::size_t other = 0; other < call_.arguments.size(); ++other) {
        if (!is_array(other) || trace_->writes[other] ||
            !may_overlap(state_of(array(written)), state_of(array(other))))
          continue;
        array(other) = copy(array(other));
        copied = true;
      }
    }
    return copied;
  }

  /// For each argument, an earlier one with the same elements, if both are written; empty if there is none.
  /// Any other overlap of two written arrays is refused, since the trace takes their elements to be distinct.
  std::vector<std::optional<std::size_t>> find_aliases() const {
    std::vector<std::optional<std::size_t>> aliases;
    for (std::size_t second = 0; second < call_.arguments.size(); ++second) {
      for (std::size_t first = 0; first < second && trace_->writes[second]; ++first) {
        if (!trace_->writes[first] || !may_overlap(state_of(array(first)), state_of(array(second)))) continue;
        if (!same_elements(state_of(array(first)), state_of(array(second)))) {
          fail<ValueError>(
              "{}: it writes to both {} and {}, which overlap, so updates could be lost; pass one array, and "
              "index it in both ways",
              name_, description_.parameter(first), description_.parameter(second));
        }
        aliases.resize(call_.arguments.size());
        aliases[second] = first;
        break;
      }
    }
    return aliases;
  }

  /// An argument whose updates the trace takes to be uncontended, although in this call points may meet.
  std::optional<std::size_t> find_contended() const {
    for (const auto& [argument, footprint] : trace_->footprints) {
      if (!footprint.is_disjoint(shape_, scalars())) return argument;
    }
    return std::nullopt;
  }

  /// Whether the hidden arguments are within the limit of `CallClass::small`, which the trace alone can tell.
  bool hides_only_small() const {
    return std::ranges::all_of(trace_->hidden, [&](const HiddenArgument& hidden) {
      return checked_bytes(hidden.shape(element_count(shape_)), 1, name_) < small_limit;
    });
  }

  bool has_groups() const { return support::has_groups(trace_->program.view()); }

  bool can_fuse() const {
    return !call_.shape && trace_->results.size() == 1 && trace_->hidden.empty() &&
           call_.arguments.size() + trace_->passed_literals <= most_node_inputs;
  }

  Array fuse() {
    take_words(true);
    Node node(trace_->name.c_str(), lower_subprogram, trace_->results[0], {shape_, {}});
    node.subprogram = trace_;
    node.inputs = elementwise_inputs();
    // A node's scalar is a whole number, whereas a program's is one component.
    for (const Origin& origin : trace_->scalars) {
      if (origin.axis != 0) continue;
      node.inputs.push_back(
          origin.part == Part::literal
              ? Input::scalar(literals_[origin.argument].value, origin.dtype, name_)
              : Input::scalar(*number(origin.argument), dtype_of_number(origin.argument), name_));
    }
    node.domain.order = result_order(shape_, node.inputs);
    return make_pending(std::move(node), device_);
  }

  std::vector<Array> launch() {
    if (element_count(shape_) == 0) return results_of_nothing();
    add_hidden(element_count(shape_));
    take_words(true);
    std::vector<Array> results;
    const Shape order = memory_order_of_results();
    for (const DType dtype : trace_->results) {
      results.push_back(call_.reduce == Reduce::none ? make_stored(shape_, order, dtype, device_, name_)
                                                     : make_stored({}, {}, dtype, device_, name_));
    }
    RecycledVector<ArrayUse> uses;
    uses.reserve(call_.arguments.size() + results.size());
    for (std::size_t argument = 0; argument < call_.arguments.size(); ++argument) {
      if (is_array(argument)) uses.push_back({array(argument), trace_->writes[argument]});
    }
    for (const Array& result : results) uses.push_back({result, true});
    const auto [program, has_checks] = choose_program();
    Job job{.action = Launcher{trace_, program, geometry(), has_checks ? sites() : std::vector<FaultSite>{},
                               validating() ? watched() : validation::Watched{}}};
    job.scalars.reserve(trace_->scalars.size());
    job.parameters.reserve(trace_->scalars.size());
    for (const Origin& origin : trace_->scalars) {
      const Passed number = scalar(origin);
      job.add_scalar(number.bits[0], number.parameter);
    }
    // Like an error, what is printed must come at its place in a compiled function.
    job.may_raise = has_checks || !trace_->printing.statements.empty();
    job.is_repeatable = trace_->program.is_repeatable();
    run_job(device_, uses, name_, job);
    return results;
  }

  std::string source() {
    add_hidden(1);
    take_words(false);
    std::optional<ir::Program> laid_out;
    const Geometry laid = geometry();
    const std::shared_ptr<const ir::Program> program = choose_program().first;
    laid.lay_out(*program, laid.placements, laid_out);
    const BackendScope scope;
    return device_.source_of(laid_out ? *laid_out : *program);
  }

 private:
  Array& array(std::size_t argument) const { return Access::array(call_.arguments[argument].value); }
  const std::optional<Scalar>& number(std::size_t argument) const {
    return Access::scalar(call_.arguments[argument].value);
  }
  bool is_array(std::size_t argument) const { return !number(argument); }
  DType dtype_of_number(std::size_t argument) const {
    return call_.arguments[argument].dtype.value_or(number(argument)->dtype());
  }

  void add_hidden(std::int64_t points) {
    if (uploads_) append_hidden(trace_->hidden, *uploads_, points, device_, name_, call_.arguments);
  }

  /// One of each generator for each point. A kernel computes its word; a vectorized function, whose points
  /// have no indices, reads it from an array that fuses.
  void take_words(bool advances) {
    for (std::size_t argument = 0; argument < given_; ++argument) {
      Argument& each = call_.arguments[argument];
      if (each.generator == nullptr) continue;
      std::optional<random::Generator> spare;
      random::Generator& source = advances ? *each.generator : spare.emplace(0);
      if (call_.shape) {
        words_[argument] = reserve_words(source, static_cast<std::uint64_t>(element_count(shape_)));
      } else {
        each.value = draw_words(source, shape_, device_, name_);
      }
    }
  }

  /// The shape with as many axes as a Program can have.
  Shape folded_shape() const {
    if (!call_.shape || shape_.size() <= most_launch_axes) return shape_;
    const std::size_t last = shape_.size() - 1;
    std::int64_t leading = 1;
    for (std::size_t axis = 0; axis + 1 < last; ++axis) leading *= shape_[axis];
    return {leading, shape_[last - 1], shape_[last]};
  }

  Inputs elementwise_inputs() const {
    Inputs inputs;
    for (std::size_t argument = 0; argument < given_; ++argument) {
      if (is_array(argument))
        inputs.push_back(broadcast_input(array(argument), shape_, array(argument).dtype(), name_));
    }
    return inputs;
  }

  Shape memory_order_of_results() const {
    return call_.shape ? row_major_order(shape_.size()) : result_order(shape_, elementwise_inputs());
  }

  std::vector<Array> results_of_nothing() const {
    if (call_.reduce == Reduce::min || call_.reduce == Reduce::max)
      fail<ValueError>("{}: shape {} has no least or greatest point", name_, to_string(shape_));
    std::vector<Array> results;
    for (const DType dtype : trace_->results)
      results.push_back(
          make_filled(call_.reduce == Reduce::none ? shape_ : Shape{}, 0, dtype, device_, name_));
    return results;
  }

  Geometry geometry() const {
    const Shape extents = folded_shape();
    const Shape order = call_.shape ? row_major_order(extents.size()) : memory_order_of_results();
    Geometry geometry{{extents, order}, !call_.shape, {}, {}};
    geometry.placements.reserve(trace_->operands.size());
    geometry.arrays.reserve(trace_->operands.size());
    const auto arrays_before = [&](std::size_t end) {
      std::size_t count = 0;
      for (std::size_t argument = 0; argument < end; ++argument) count += is_array(argument) ? 1 : 0;
      return count;
    };
    for (const Origin& origin : trace_->operands) {
      ir::Placement& placement = geometry.placements.emplace_back(nullptr, Shape::filled(extents.size(), 0));
      std::optional<std::size_t>& source = geometry.arrays.emplace_back();
      if (origin.part == Part::coordinate) {
        placement.strides[origin.axis] = 1;
      } else if (origin.part == Part::result) {
        source = arrays_before(call_.arguments.size()) + origin.argument;
        if (call_.reduce == Reduce::none) placement.strides = dense_strides(extents, order);
      } else {
        source = arrays_before(origin.argument);
        const View& view = state_of(array(origin.argument));
        placement.address = view.storage->address(view.offset);
        if (!call_.shape && origin.argument < given_)
          placement.strides = broadcast_view(array(origin.argument), shape_, name_).strides;
        if (origin.argument >= given_ &&
            trace_->hidden[origin.argument - given_].kind == HiddenArgument::Kind::shared) {
          placement.strides = dense_strides(extents, order);
          for (std::int64_t& stride : placement.strides) stride *= view.shape[1];
        }
      }
    }
    return geometry;
  }

  /// One word, in the place of a number's first.
  Passed scalar(const Origin& origin) const {
    const auto part = [&](const Scalar& value, DType dtype, std::size_t component) {
      const auto [bits, parameter] = pass_number(value, dtype, name_);
      return Passed{{bits.at(component)},
                    parameter == 0 ? 0 : parameter + static_cast<std::uint32_t>(component)};
    };
    if (origin.part == Part::value)
      return part(*number(origin.argument), dtype_of_number(origin.argument), origin.axis);
    if (origin.part == Part::literal)
      return part(literals_[origin.argument].value, origin.dtype, origin.axis);
    if (origin.part == Part::float32_value) return part(*number(origin.argument), float32, 0);
    if (origin.part == Part::points) return {{static_cast<std::uint64_t>(shape_[origin.axis])}};
    if (origin.part == Part::start || origin.part == Part::step) {
      const Slice& range = call_.ranges[origin.axis];
      return {{static_cast<std::uint64_t>(origin.part == Part::step ? range.step : range.start.value_or(0))}};
    }
    if (origin.part == Part::counter || origin.part == Part::seed) {
      // A footprint is tested before the words are taken, and does not depend on them.
      const auto words = words_.find(origin.argument);
      if (words == words_.end()) return {};
      return origin.part == Part::seed ? words->second.seed : words->second.counter;
    }
    const Array& table = array(origin.argument);
    if (origin.part == Part::size) return {{static_cast<std::uint64_t>(table.size())}};
    return {{static_cast<std::uint64_t>(
        (origin.part == Part::extent ? table.shape() : table.strides())[origin.axis])}};
  }

  /// A footprint looks only at integers, so those are pinned.
  std::vector<std::uint64_t> scalars() const {
    std::vector<std::uint64_t> values;
    values.reserve(trace_->scalars.size());
    for (const Origin& origin : trace_->scalars) {
      if (origin.part == Part::value && !is_inexact(dtype_of_number(origin.argument)))
        recording::pin(*number(origin.argument));
      values.push_back(scalar(origin).bits[0]);
    }
    return values;
  }

  /// Also gives whether it has checks.
  std::pair<std::shared_ptr<const ir::Program>, bool> choose_program() const {
    if (variants_ && element_count(shape_) > 0) {
      Variants::Case call{folded_shape(), {}};
      call.bits.reserve(variants_->scalars().size());
      for (const std::uint32_t number : variants_->scalars()) {
        // A compiled function's parameter has another value in each replay.
        const Passed given = scalar(trace_->scalars[number]);
        call.bits.push_back(given.parameter == 0 ? std::optional(given.bits[0]) : std::nullopt);
      }
      if (const Variants::Variant* variant = variants_->choose(std::move(call)))
        return {{variants_, &variant->program}, variant->has_checks};
    }
    return {{trace_, &trace_->program}, !trace_->sites.empty()};
  }

  std::vector<FaultSite> sites() const {
    std::vector<FaultSite> all = trace_->sites;
    for (std::size_t site = 0; site < all.size(); ++site) {
      if (const auto argument = trace_->checked_arguments[site])
        all[site].extent = array(*argument).shape()[all[site].axis];
    }
    return all;
  }

  validation::Watched watched() const {
    validation::Watched all = trace_->watched;
    for (validation::Watched::Table& table : all.tables) {
      if (table.is_shared) continue;
      const Array& given = array(trace_->operands[table.operand].argument);
      table.shape = given.shape();
      table.strides = given.strides();
    }
    return all;
  }

  const Description& description_;
  const char* name_;
  Call& call_;
  DeviceState& device_;
  std::shared_ptr<const Trace> trace_;
  std::shared_ptr<Uploads> uploads_;
  std::shared_ptr<Variants> variants_;
  std::vector<Literal> literals_;
  std::size_t given_;  ///< The number of the user's arguments. The hidden ones follow them.
  std::map<std::size_t, ReservedWords> words_;  ///< By argument.
  Shape shape_;
};

}  // namespace

struct Function::State {
  Invocation prepare(Call& call, std::span<const std::optional<std::size_t>> aliases = {}) {
    const char* name = description.name.c_str();
    settle_shape(call, name);
    DeviceState& device = device_of(call.arguments, call.device, name);
    CallClass wanted = classify(call);
    for (std::size_t argument = 0; argument < aliases.size(); ++argument)
      wanted.parameters[argument].same_as = aliases[argument];
    while (true) {
      Invocation invocation(description, call, device, recording_for(wanted, call, device));
      if (wanted.small && !invocation.hides_only_small()) {
        wanted.small = false;
        continue;
      }
      const std::optional<std::size_t> contended = invocation.find_contended();
      if (!contended) return invocation;
      wanted.parameters[*contended].contended = true;
    }
  }

  Recording recording_for(const CallClass& wanted, Call& call, DeviceState& device) {
    const auto find = [&] {
      return std::ranges::find_if(traces, [&](const auto& known) {
        return known.first == wanted && known.second.trace->has_extents_of(call);
      });
    };
    Recording recording;
    {
      const RuntimeLock lock;
      if (const auto found = find(); found != traces.end()) recording = found->second;
    }
    if (recording.trace) {
      if (description.options.frozen) return recording;
      Rereading replay(recording.trace->journal);
      const bool serves = replay.run(call.body);
      recording.literals = replay.take_literals();
      if (serves) return recording;
    }
    recording.trace = make_trace(description, wanted, call, device, recording.literals);
    recording.uploads = recording.trace->hidden.empty() ? nullptr : std::make_shared<Uploads>();
    // The report of a race finds its lines by the places of the whole program's instructions.
    const bool proves = call.shape && !recording.trace->sites.empty() && !validating();
    recording.variants =
        proves ? std::make_shared<Variants>(recording.trace->program, recording.trace->sites.size())
               : nullptr;
    recording.literals = recording.trace->journal.literals;
    // The one that it replaces is dropped after the lock.
    Recording kept{recording.trace, recording.uploads, recording.variants, {}};
    const RuntimeLock lock;
    const auto found = find();
    std::swap(found != traces.end() ? found->second : traces.emplace_back(wanted, Recording{}).second, kept);
    return recording;
  }

  const Description description;
  std::vector<std::pair<CallClass, Recording>> traces = {};
};

Function::Function(std::string name, KernelOptions options, std::vector<std::string> parameters)
    : state_(std::make_shared<State>(State{{std::move(name), options, std::move(parameters)}})) {}

std::vector<Array> Function::run(Call call) const {
  Invocation invocation = state_->prepare(call);
  if (invocation.can_fuse()) return {invocation.fuse()};
  // In a reduction a point is a single thread, so the results of groups are stored first.
  const Reduce later = call.reduce != Reduce::none && invocation.has_groups()
                           ? std::exchange(call.reduce, Reduce::none)
                           : Reduce::none;
  const bool copied = invocation.separate_overlaps();
  const std::vector<std::optional<std::size_t>> aliases = invocation.find_aliases();
  // A copy may lie differently, and so need another trace.
  std::vector<Array> results = copied || !aliases.empty() || later != Reduce::none
                                   ? state_->prepare(call, aliases).launch()
                                   : invocation.launch();
  if (later == Reduce::none) return results;
  for (Array& result : results)
    result = later == Reduce::sum ? sum(result) : (later == Reduce::min ? min(result) : max(result));
  return results;
}

std::string Function::source(Call call) const { return state_->prepare(call).source(); }

void Function::require_rank(const Shape& shape, std::size_t indices) const {
  if (shape.size() == indices) return;
  fail<ShapeError>("{}: with these arguments the function takes {} ind{}, but the shape is {}",
                   state_->description.name, indices, indices == 1 ? "ex" : "ices", to_string(shape));
}

}  // namespace trine::tracing
