#include "graph/fuser.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "support/program_info.hpp"

namespace trine::detail {
namespace {

// More streams than this gain nothing from sharing a pass.
constexpr std::size_t most_operands = 32;
// In additions: about the price of storing a value and reading it back.
constexpr std::int64_t cheap_cost = 8;
constexpr std::int64_t no_axis = -1;

/// A pending operation as the root's domain sees it.
struct Frame {
  Storage* storage = nullptr;  ///< Null for the root.
  const Node* node = nullptr;
  Shape root_axes;  ///< For each of the node's axes, the root's axis that runs along it.
  bool repeated = false;
  std::int64_t cost = 0;  ///< With all that is fused into it.
  ir::Value value;
  bool follows_stage = false;  ///< It cannot be stored before an earlier stage has run.
};

/// A pending storage read through a view that only permutes and repeats its axes, or picks a complex part.
struct Mapping {
  Shape root_axes;
  bool repeated = false;
};

class Fuser {
 public:
  Fuser(const Node& root, Plan& plan, const ir::Domain* rows = nullptr)
      : root_(root), rows_(rows), plan_(plan), builder_(plan.program) {
    plan.name = root.name;
    plan.domain = root.domain;
    plan.program.instructions.reserve(32);
    plan.bindings.reserve(4);
    done_.reserve(static_cast<std::size_t>(root.size));
  }

  /// With several destinations, each takes one of the root's inputs.
  Storage* run(std::span<Binding> destinations) {
    plan_.destination_count = destinations.size();
    for (Binding& destination : destinations) add_operand(std::move(destination));
    std::vector<Frame> stack;
    stack.push_back({nullptr, &root_, row_major_order(rank()), false, 0, {}});
    while (true) {
      if (const Input* input = largest_unlowered(stack.back())) {
        std::optional<Mapping> mapping = map(*input, stack.back());
        if (!mapping || find_done(input->storage) != nullptr) return relieve_or_store(input->storage);
        stack.push_back({input->storage,
                         &*input->storage->producer,
                         std::move(mapping->root_axes),
                         mapping->repeated,
                         0,
                         {}});
        continue;
      }
      Frame frame = std::move(stack.back());
      stack.pop_back();
      if (!done_.empty() && (!has_room(*frame.node) || would_loop_after_check(*frame.node)))
        return done_.back().storage;
      lower(frame);
      if (stack.empty()) return finish(frame);
      done_.push_back(std::move(frame));
    }
  }

 private:
  std::size_t rank() const { return root_.domain.extents.size(); }

  Storage* finish(const Frame& root) {
    // Consumers come first: storing one of them spares everything behind it.
    const auto to_store = std::find_if(done_.rbegin(), done_.rend(), [&](const Frame& frame) {
      return frame.cost >= cheap_cost && would_be_recomputed(frame);
    });
    if (to_store != done_.rend()) return to_store->storage;
    for (const Frame& frame : done_) plan_.fused.push_back(frame.storage);
    plan_.program.header.scalar_count = static_cast<std::uint32_t>(plan_.scalars.size());
    // A scatter has written already.
    if (!plan_.bindings[0].gathered) builder_.store(0, root.value.re, root.value.im);
    for (std::uint32_t operand = 1; operand < plan_.destination_count; ++operand)
      builder_.store(operand, inputs_.at(operand).re, inputs_.at(operand).im);
    builder_.finish();
    return nullptr;
  }

  /// Storing one input after another would keep them all alive until the root runs. So once those that only
  /// this plan wants are large, the part that reads them runs first.
  Storage* relieve_or_store(Storage* input) const {
    std::int64_t pinned = 0;
    for (const Binding& binding : plan_.bindings) {
      if (binding.storage != nullptr && binding.storage->orphan) pinned += binding.storage->bytes;
    }
    const bool worth_it = !done_.empty() && pinned > std::max(most_orphan_bytes, done_.back().storage->bytes);
    return worth_it ? done_.back().storage : input;
  }

  bool would_be_recomputed(const Frame& frame) const {
    if (std::ranges::count(plan_.destinations(), frame.storage, &Binding::storage) > 0) return false;
    if (frame.node->fused_before && frame.storage->handles > 0) return true;
    if (frame.repeated) return !frame.follows_stage;
    if (rows_ != nullptr) return false;
    // Computing it again is better than adding to a pile that waits for some other result.
    if (frame.storage->handles == 0 && orphan_bytes() > most_orphan_bytes) return false;
    for (const Input* use = frame.storage->readers; use != nullptr; use = use->next) {
      if (&*use->reader->producer != &root_ && find_done(use->reader) == nullptr) return true;
    }
    return false;
  }

  /// A failed check gives a stand-in value, on which a user's loop might never end.
  bool would_loop_after_check(const Node& node) const {
    return !plan_.sites.empty() && node.subprogram && node.subprogram->program.has_loop();
  }

  bool has_room(const Node& node) const {
    const Shape& extents = root_.domain.extents;
    const auto axes =
        static_cast<std::size_t>(std::count_if(extents.begin(), extents.end(), [](auto n) { return n > 1; }));
    const std::size_t operands = plan_.bindings.size() + node.inputs.size();
    return operands <= most_operands &&
           support::argument_words(axes + 1, operands, plan_.scalars.size() + 2 * node.inputs.size()) <=
               TRINE_MAX_ARGUMENT_WORDS;
  }

  const Frame* find_done(const Storage* storage) const {
    // An operation's inputs were usually lowered just before it.
    const auto found = std::find_if(done_.rbegin(), done_.rend(),
                                    [&](const Frame& frame) { return frame.storage == storage; });
    return found == done_.rend() ? nullptr : &*found;
  }

  /// Lowering the largest input first keeps few values live, and cuts a long chain into full programs.
  const Input* largest_unlowered(const Frame& frame) const {
    const Input* largest = nullptr;
    for (const Input& input : frame.node->inputs) {
      if (input.storage == nullptr || !input.storage->producer || reads_stage(input, frame)) continue;
      if (const Frame* done = find_done(input.storage)) {
        const std::optional<Mapping> mapping = map(input, frame);
        if (mapping && mapping->root_axes == done->root_axes) continue;
      }
      if (largest == nullptr || input.storage->producer->size > largest->storage->producer->size)
        largest = &input;
    }
    return largest;
  }

  Shape root_strides(const Input& input, const Frame& frame) const {
    Shape strides = Shape::filled(rank(), 0);
    for (std::size_t axis = 0; axis < frame.root_axes.size(); ++axis) {
      if (frame.node->domain.extents[axis] > 1) strides[frame.root_axes[axis]] = input.strides[axis];
    }
    return strides;
  }

  /// Whether each of the root's rows reads its own result of a pending reduction over those rows.
  bool reads_stage(const Input& input, const Frame& frame) const {
    if (rows_ == nullptr || input.source != Input::Source::array || input.storage->running) return false;
    const Node& producer = *input.storage->producer;
    return producer.reduces && producer.domain == *rows_ && input.offset == 0 &&
           input.dtype == producer.result &&
           same_mapping(rows_->extents, root_strides(input, frame), producer.result_strides());
  }

  std::optional<Mapping> map(const Input& input, const Frame& frame) const {
    const Node& producer = *input.storage->producer;
    if (input.source != Input::Source::array || producer.reduces || input.storage->running)
      return std::nullopt;
    if (input.offset >= itemsize(producer.result)) return std::nullopt;
    const std::int64_t parts = itemsize(producer.result) / itemsize(input.dtype);
    const Shape wanted = producer.result_strides();
    const Shape& extents = root_.domain.extents;
    Shape unclaimed = root_strides(input, frame);
    Mapping mapping{Shape::filled(wanted.size(), no_axis),
                    element_count(producer.domain.extents) < element_count(extents)};
    for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
      if (producer.domain.extents[axis] == 1) continue;
      const auto found = static_cast<std::size_t>(
          std::find(unclaimed.begin(), unclaimed.end(), wanted[axis] * parts) - unclaimed.begin());
      if (found == rank() || extents[found] != producer.domain.extents[axis]) return std::nullopt;
      mapping.root_axes[axis] = static_cast<std::int64_t>(found);
      unclaimed[found] = 0;
    }
    if (unclaimed != Shape::filled(rank(), 0)) return std::nullopt;
    return mapping;
  }

  void lower(Frame& frame) {
    const Node& node = *frame.node;
    const std::size_t first = plan_.program.instructions.size();
    std::uint32_t table = 0;
    for (std::size_t index = 0; index < node.inputs.size(); ++index) {
      const Input& input = node.inputs[index];
      if (input.source == Input::Source::table) {
        table = add_operand({input.storage, input.offset, root_strides(input, frame), input.dtype, true});
      } else {
        inputs_.at(index) = ir::convert(read(input, frame), input.dtype, input.as);
      }
    }
    const auto site = static_cast<std::uint32_t>(plan_.sites.size());
    if (node.site.raise != nullptr) plan_.sites.push_back(node.site);
    if (node.subprogram)
      plan_.sites.insert(plan_.sites.end(), node.subprogram->sites.begin(), node.subprogram->sites.end());
    frame.value = node.lower({builder_,
                              {inputs_.data(), node.inputs.size()},
                              node.dtype,
                              node.result,
                              table,
                              site,
                              node.subprogram.get()});
    for (const trine_instruction& instruction : std::span(plan_.program.instructions).subspan(first)) {
      frame.cost += support::instruction_cost(instruction.opcode);
    }
    frame.cost = std::min(frame.cost, cheap_cost);
  }

  ir::Value read(const Input& input, Frame& frame) {
    if (input.source == Input::Source::scalar) {
      return ir::by_component(input.dtype, [&](std::uint32_t part) {
        plan_.scalars.push_back(input.bits[part]);
        plan_.scalar_origins.push_back(&input.bits[part]);
        return builder_.emit(TRINE_OP_scalar, ir::type_of(input.dtype),
                             static_cast<std::uint32_t>(plan_.scalars.size() - 1));
      });
    }
    const bool pending = input.storage != nullptr && input.storage->producer;
    if (!pending || reads_stage(input, frame)) {
      frame.follows_stage = frame.follows_stage || pending;
      const ir::Value value =
          load({input.storage, input.offset, root_strides(input, frame), input.dtype, false});
      return has_loose_bools(input.storage, input.dtype) ? value.re != 0 : value;
    }
    const Frame& producer = *find_done(input.storage);
    frame.cost += producer.cost;
    frame.follows_stage = frame.follows_stage || producer.follows_stage;
    if (input.dtype == producer.node->result) return producer.value;
    return input.offset == 0 ? producer.value.re : producer.value.im;
  }

  ir::Value load(Binding binding) {
    for (std::size_t operand = plan_.destination_count; operand < plan_.bindings.size(); ++operand) {
      const Binding& other = plan_.bindings[operand];
      if (other.storage == binding.storage && other.offset == binding.offset &&
          other.dtype == binding.dtype && !other.gathered && other.strides == binding.strides) {
        return loaded_[operand];
      }
    }
    const trine_opcode opcode = binding.storage != nullptr ? TRINE_OP_load : TRINE_OP_position;
    const DType dtype = binding.dtype;
    const std::uint32_t operand = add_operand(std::move(binding));
    return loaded_.at(operand) = ir::by_component(dtype, [&](std::uint32_t part) {
             return builder_.emit(opcode, ir::type_of(dtype), 0, operand, part);
           });
  }

  std::uint32_t add_operand(Binding binding) {
    const int components = binding.storage == nullptr ? 0 : (is_complex(binding.dtype) ? 2 : 1);
    plan_.program.operands.push_back({static_cast<std::uint8_t>(ir::type_of(binding.dtype)),
                                      static_cast<std::uint8_t>(components), 0, 0, 0, 0});
    plan_.bindings.push_back(std::move(binding));
    return static_cast<std::uint32_t>(plan_.bindings.size() - 1);
  }

  const Node& root_;
  const ir::Domain* const rows_;
  Plan& plan_;
  ir::Builder builder_;
  std::vector<Frame> done_;
  std::array<ir::Value, most_operands> loaded_;
  std::array<ir::Value, most_node_inputs> inputs_;  ///< Of the node that is being lowered.
};

}  // namespace

Storage* fuse(const Node& root, Binding destination, Plan& plan) {
  return Fuser(root, plan).run({&destination, 1});
}

Storage* fuse_stage(Storage& storage, const ir::Domain& rows, Plan& plan) {
  Binding destination = result_of(storage);
  return Fuser(*storage.producer, plan, &rows).run({&destination, 1});
}

Storage* fuse_siblings(std::span<Storage* const> siblings, Plan& plan) {
  const Node& first = *siblings[0]->producer;
  Node root(first.name, pass_through, first.result, first.domain);
  std::vector<Binding> destinations;
  for (Storage* sibling : siblings) {
    const Binding& result = destinations.emplace_back(result_of(*sibling));
    root.inputs.push_back({Input::Source::array, result.dtype, result.dtype, sibling, 0, result.strides});
  }
  return Fuser(root, plan).run(destinations);
}

}  // namespace trine::detail
