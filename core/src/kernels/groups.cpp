#include "kernels/groups.hpp"

#include "array/state.hpp"
#include "base/fail.hpp"
#include "kernels/provenance.hpp"
#include "support/groups.hpp"

namespace trine::detail {

using ir::Expr;
using tracing::Value;

namespace {

/// Gives the lane's index on each axis. `zeroed` is an operand, if the loop is for zeroing that.
std::vector<Expr> open_loops(Tracer& tracer, const Shape& shape, std::optional<std::uint32_t> zeroed) {
  ir::Simplifier& builder = tracer.builder;
  const auto constant = [&](std::int64_t value) {
    return builder.constant(TRINE_TYPE_i32, static_cast<double>(value));
  };
  std::vector<Expr> loops;
  std::vector<Expr> indices;
  std::int64_t inside = element_count(shape);
  for (const std::int64_t extent : shape) {
    inside /= extent;
    const Expr counter = builder.emit(TRINE_OP_variable, TRINE_TYPE_i32);
    loops.push_back(builder.emit(TRINE_OP_begin_loop, TRINE_TYPE_u8, static_cast<std::uint32_t>(inside),
                                 static_cast<std::uint32_t>(extent), zeroed ? *zeroed + 1 : 0));
    const Expr first = constant(0);
    const Expr end = constant(extent);
    const Expr step = constant(1);
    const Expr tested = builder.emit(TRINE_OP_read, TRINE_TYPE_i32, counter.id);
    builder.emit(TRINE_OP_loop_while, TRINE_TYPE_u8, (tested < end).id);
    const Expr index =
        builder.assume(builder.emit(TRINE_OP_read, TRINE_TYPE_i32, counter.id), {0, extent - 1});
    tracer.numbering.note_counter(index, {first.id, end.id, step.id});
    tracer.numbering.note_lane(index, indices.size());
    builder.emit(TRINE_OP_assign, TRINE_TYPE_i32, counter.id, (index + step).id);
    indices.push_back(index);
  }
  tracer.flow.enter_lanes(std::move(loops));
  return indices;
}

}  // namespace

std::array<Value, 3> begin_lanes(Tracer& tracer, const Shape& shape) {
  std::array<Value, 3> indices;
  if (tracer.call.rank == 0) throw TypeError("a vectorized function has no lanes; use a kernel");
  if (tracer.flow.in_lanes())
    throw TypeError(
        "a loop over lanes cannot be inside another; give one loop several axes, or use a plain one");
  if (shape.empty() || shape.size() > indices.size())
    fail<ValueError>("lanes have one to three axes, not shape {}", to_string(shape));
  const std::int64_t count = checked_bytes(shape, 1, "lanes");
  if (count < 1 || count > support::most_lanes) {
    fail<ValueError>("a group has 1 to {} lanes, not {}; let each lane take several elements",
                     support::most_lanes, count);
  }
  // A lane that is a thread would see other watches than one that follows the previous lane.
  forget_reads(tracer);
  const std::vector<Expr> opened = open_loops(tracer, shape, std::nullopt);
  forget_reads(tracer);
  Expr flat = opened[0];
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    indices.at(axis) = tracer.add(cast(opened[axis], TRINE_TYPE_i64), {int64, true});
    if (axis > 0) flat = flat * static_cast<double>(shape[axis]) + opened[axis];
  }
  tracer.lanes = {tracer.lanes.number + 1, shape, flat, {}};
  return indices;
}

Value make_shared(Tracer& tracer, const Shape& shape, DType dtype) {
  const std::int64_t size = element_count(shape);
  tracer.shared_bytes += size * itemsize(dtype);
  if (tracer.shared_bytes > support::most_shared_bytes) {
    fail<ValueError>(
        "the lanes of a group can share {} bytes, but its local arrays have {}; use smaller tiles",
        support::most_shared_bytes, tracer.shared_bytes);
  }
  // The local's number is the same in each pass, unlike that of its hidden argument.
  const std::size_t place = tracer.call.parameters.size() + tracer.locals.size();
  tracer.locals.push_back({shape, {dtype}});
  Tracer::Table& table = tracer.tables[place];
  table.name = "a shared local array";
  table.form = {.form = ParameterClass::Form::table,
                .dtype = dtype,
                .rank = static_cast<std::uint8_t>(shape.size()),
                .unit_axis = static_cast<std::uint8_t>(shape.size() - 1)};
  table.shared_shape = shape;
  table.region = tracer.flow.region();
  const std::size_t argument = tracer.add_hidden({HiddenArgument::Kind::shared, dtype, size});
  table.operand = tracer.add_operand({Origin::Part::value, argument, 0}, dtype, TRINE_WALK_STRIDED);
  const Shape strides = row_major_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    table.extents.push_back(tracer.builder.constant(TRINE_TYPE_i32, static_cast<double>(shape[axis])));
    table.strides.push_back(tracer.builder.constant(TRINE_TYPE_i32, static_cast<double>(strides[axis])));
  }
  declare_watches(tracer, place);
  const Expr offset = cast(open_loops(tracer, size, table.operand)[0], TRINE_TYPE_i64);
  ir::scatter(table.operand, offset, tracer.zero(dtype), TRINE_UPDATE_STORE);
  tracer.flow.end();
  return tracer.add({Symbol::Kind::table, {dtype}, {}, std::nullopt, 0, place});
}

void mark_contended_by_lanes(Tracer& tracer, std::size_t table) {
  if (tracer.flow.in_lanes() &&
      tracer.hindsight.tables[table].contended_loops.insert(tracer.lanes.number).second &&
      tracer.lanes.owners.contains(table))
    tracer.stale = true;
}

bool is_lanes_own(Tracer& tracer, const Symbol& element) {
  if (!tracer.flow.in_lanes()) return true;
  Tracer::Lanes& lanes = tracer.lanes;
  const auto earlier = lanes.owners.find(element.place);
  bool is_own = earlier == lanes.owners.end() || earlier->second == element.lane_owners;
  for (std::size_t axis = 0; axis < lanes.shape.size(); ++axis) {
    is_own = is_own && (lanes.shape[axis] == 1 ||
                        (axis < element.lane_owners.size() && element.lane_owners[axis].has_value()));
  }
  if (!is_own) mark_contended_by_lanes(tracer, element.place);
  if (tracer.hindsight.tables[element.place].contended_loops.contains(lanes.number)) return false;
  lanes.owners[element.place] = element.lane_owners;
  return true;
}

}  // namespace trine::detail
