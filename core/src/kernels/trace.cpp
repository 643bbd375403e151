// The beginning and the end of a pass: parameters in, results out.
#include "kernels/trace.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "kernels/provenance.hpp"
#include "kernels/record.hpp"
#include "kernels/tracer.hpp"
#include "ops/reducing.hpp"
#include "support/program_info.hpp"

namespace trine::detail {
namespace {

using ir::Expr;
using tracing::Reduce;
using Form = ParameterClass::Form;
using Part = Origin::Part;

class Pass {
 public:
  explicit Pass(Tracer& tracer)
      : tracer_(tracer),
        call_(tracer.call),
        trace_(*tracer.trace),
        program_(trace_.program),
        builder_(tracer.builder) {}

  std::vector<tracing::Value> parameters() {
    trace_.writes.resize(call_.parameters.size());
    std::vector<tracing::Value> values;
    values.reserve(call_.rank + call_.parameters.size());
    find_coordinates();
    for (std::size_t axis = 0; axis < call_.rank; ++axis) values.push_back(index(axis));
    for (std::size_t argument = 0; argument < call_.parameters.size(); ++argument) {
      const Form form = call_.parameters[argument].form;
      if (form == Form::generator) {
        values.push_back(record::begin_stream(tracer_, argument));
      } else {
        values.push_back(form == Form::table ? table(argument) : number(argument));
      }
    }
    return values;
  }

  void finish(const std::vector<tracing::Value>& returned) {
    tracer_.flow.finish();
    if (returned.empty() && (call_.rank == 0 || call_.reduce != Reduce::none))
      throw TypeError("the function must return a value");
    std::vector<ir::Value> values;
    for (const tracing::Value each : returned) {
      if (tracer_.entry(each).is_array()) {
        throw TypeError(
            "a kernel returns numbers, not rows or whole arrays; assign the row to an array, as in out[i] = "
            "row");
      }
      const Symbol result = tracer_.number(each);
      trace_.results.push_back(result.type.dtype);
      values.push_back(tracer_.as(result, result.type.dtype));
    }
    if (call_.reduce != Reduce::none) reduce(values);
    for (std::size_t result = 0; result < values.size(); ++result) {
      const std::uint32_t operand =
          tracer_.add_operand({Part::result, result, 0}, trace_.results[result],
                              call_.reduce == Reduce::none ? TRINE_WALK_CONTIGUOUS : TRINE_WALK_REPEATED);
      builder_.store(operand, values[result].re, values[result].im);
    }
    for (const auto& [argument, table] : tracer_.tables) {
      if (table.owners && !table.is_proved)
        trace_.footprints.emplace_back(argument,
                                       Footprint(program_, builder_, tracer_.numbering, table.updated));
    }
    finish_program();
    find_watched();
    find_tallies();
    describe_domain();
  }

 private:
  trine_type index_type() const { return call_.small ? TRINE_TYPE_i32 : TRINE_TYPE_i64; }
  ir::Range sizes() const { return {0, (call_.small ? small_limit : std::int64_t{1} << 62) - 1}; }

  std::size_t launch_rank() const { return std::min(call_.rank, most_launch_axes); }
  Expr scalar(Origin origin, trine_type type) { return tracer_.scalar(origin, type); }

  Expr position(std::size_t axis) {
    const std::uint32_t operand =
        tracer_.add_operand({Part::coordinate, 0, axis}, std::nullopt,
                            axis + 1 == launch_rank() ? TRINE_WALK_CONTIGUOUS : TRINE_WALK_REPEATED);
    const Expr wide =
        builder_.emit(TRINE_OP_position, TRINE_TYPE_i64, 0, operand, static_cast<std::uint32_t>(axis + 1));
    // Its range is given only to the narrow value, so that the cast is not undone.
    return builder_.assume(cast(wide, index_type()), sizes());
  }

  void find_coordinates() {
    const auto note = [&](std::size_t axis, Expr narrow) {
      tracer_.numbering.note_coordinate(builder_.assume(narrow, sizes()), axis);
      tracer_.coordinates[axis] = cast(narrow, TRINE_TYPE_i64);
    };
    if (call_.rank == 0) return;
    tracer_.coordinates.resize(call_.rank);
    const std::size_t folded = call_.rank - launch_rank();
    Expr rest = position(0);
    for (std::size_t axis = folded; axis > 0; --axis) {
      const Expr extent = builder_.assume(scalar({Part::points, 0, axis}, index_type()), {1, sizes().high});
      const Expr quotient = floor_divide(rest, extent);
      note(axis, rest - quotient * extent);
      rest = quotient;
    }
    note(0, rest);
    for (std::size_t axis = 1; axis < launch_rank(); ++axis) note(folded + axis, position(axis));
  }

  tracing::Value index(std::size_t axis) {
    const AxisClass kind = call_.axes.at(axis);
    const Wide most = sizes().high;
    const ir::Range indices{kind.goes_negative ? -most : 0, most};
    Expr value = tracer_.coordinates[axis];
    if (kind.stepped) {
      const Expr step = builder_.assume(scalar({Part::step, 0, axis}, index_type()),
                                        kind.falls ? ir::Range{-most, -1} : ir::Range{1, most});
      value = builder_.assume(cast(value, index_type()) * step,
                              kind.shifted ? ir::Range{-2 * most, 2 * most} : indices);
    }
    if (kind.shifted) {
      const Expr start = builder_.assume(scalar({Part::start, 0, axis}, index_type()), indices);
      value = builder_.assume(cast(value, index_type()) + start, indices);
    }
    return tracer_.add(cast(value, TRINE_TYPE_i64), {int64, true});
  }

  tracing::Value table(std::size_t argument) {
    const ParameterClass& parameter = call_.parameters[argument];
    if (parameter.same_as)
      return tracer_.add({Symbol::Kind::table, {parameter.dtype}, {}, std::nullopt, 0, *parameter.same_as});
    Tracer::Table& table = tracer_.tables[argument];
    table.name = tracer_.description.parameter(argument);
    table.form = parameter;
    table.operand = tracer_.add_table_operand(argument, parameter.dtype);
    for (std::size_t axis = 0; axis < parameter.rank; ++axis) {
      table.extents.push_back(builder_.assume(scalar({Part::extent, argument, axis}, index_type()), sizes()));
      table.strides.push_back(scalar({Part::stride, argument, axis}, index_type()));
    }
    declare_watches(tracer_, argument);
    return tracer_.add({Symbol::Kind::table, {parameter.dtype}, {}, std::nullopt, 0, argument});
  }

  tracing::Value number(std::size_t argument) {
    const ParameterClass& parameter = call_.parameters[argument];
    const ValueType type{parameter.dtype, parameter.form == Form::weak_number};
    const trine_type held = ir::type_of(type.dtype);
    if (parameter.form == Form::elements) {
      const std::uint32_t operand =
          tracer_.add_operand({Part::value, argument, 0}, type.dtype, TRINE_WALK_STRIDED);
      const ir::Value value = ir::by_component(
          type.dtype, [&](unsigned part) { return builder_.emit(TRINE_OP_load, held, 0, operand, part); });
      return tracer_.add(type.dtype == bool_ ? value.re != 0 : value, type);
    }
    const ir::Value value = ir::by_component(type.dtype, [&](unsigned part) {
      return scalar({Part::value, argument, part}, held);
    });
    if (call_.rank > 0 && type == ValueType{float64, true}) {
      // A GPU's compiler would repeat this slow cast in every iteration of a loop.
      Symbol both{Symbol::Kind::number, type, value};
      both.as_float32 = scalar({Part::float32_value, argument, 0}, TRINE_TYPE_f32);
      return tracer_.add(both);
    }
    const std::optional<ir::Range> range = range_of(parameter.size);
    return tracer_.add(range ? cast(builder_.assume(cast(value.re, TRINE_TYPE_i32), *range), held) : value,
                       type);
  }

  void reduce(std::vector<ir::Value>& values) {
    const bool sums = call_.reduce == Reduce::sum;
    const bool largest = call_.reduce == Reduce::max;
    const auto held_as = [&](DType dtype) {
      return sums ? accumulator_of(total_of(dtype)) : computed_in(dtype);
    };
    std::vector<ir::Term> terms;
    for (std::size_t result = 0; result < values.size(); ++result) {
      const DType dtype = trace_.results[result];
      if (!sums && is_complex(dtype)) throw TypeError("complex numbers have no least or greatest");
      const ir::Value term = ir::convert(values[result], dtype, held_as(dtype));
      terms.push_back({term.re, sums ? 0 : weakest(held_as(dtype), largest)});
      if (term.is_complex()) terms.push_back({term.im, 0});
    }
    if (terms.size() > TRINE_MAX_ACCUMULATORS)
      fail<TypeError>("at most {} values can be reduced at once, and a complex one counts twice",
                      int{TRINE_MAX_ACCUMULATORS});
    const ir::Combine extreme = largest ? combine_each<TRINE_OP_maximum> : combine_each<TRINE_OP_minimum>;
    const ir::State totals = builder_.reduce(terms, sums ? combine_each<TRINE_OP_add> : extreme,
                                             sums && std::ranges::any_of(trace_.results, is_inexact));
    auto next = totals.begin();
    for (std::size_t result = 0; result < values.size(); ++result) {
      DType& dtype = trace_.results[result];
      const DType held = held_as(dtype);
      if (sums) dtype = total_of(dtype);
      values[result] = ir::convert(ir::by_component(held, [&](unsigned) { return *next++; }), held, dtype);
    }
  }

  /// Finishing renumbers the instructions, so meanwhile each access carries its old number in the field `c`.
  void finish_program() {
    const auto places = std::exchange(trace_.watched.places, {});
    if (places.empty()) return builder_.finish();
    const std::vector<trine_instruction> before = program_.instructions;
    const auto for_each_access = [&](const auto& visit) {
      for (std::uint32_t value = 0; value < program_.instructions.size(); ++value) {
        trine_instruction& step = program_.instructions[value];
        if (step.opcode == TRINE_OP_gather || step.opcode == TRINE_OP_scatter) visit(value, step.c);
      }
    };
    for_each_access([](std::uint32_t value, std::uint32_t& field) { field = value; });
    builder_.finish();
    for_each_access([&](std::uint32_t value, std::uint32_t& field) {
      if (const auto place = places.find(field); place != places.end())
        trace_.watched.places[value] = place->second;
      field = before[field].c;
    });
  }

  void find_watched() {
    if (!validating()) return;
    for (const auto& [argument, table] : tracer_.tables) {
      if (const std::optional<Shape>& shape = table.shared_shape) {
        trace_.watched.tables.push_back({table.operand, table.name, true, *shape, row_major_strides(*shape)});
      } else if (trace_.writes[argument]) {
        trace_.watched.tables.push_back({table.operand, table.name, false});
      }
    }
  }

  void find_tallies() {
    std::vector<bool> only_added(program_.operands.size(), true);
    for (const trine_instruction& instruction : program_.instructions) {
      if (instruction.opcode == TRINE_OP_gather) only_added[instruction.b] = false;
      if (instruction.opcode == TRINE_OP_scatter && TRINE_TARGET_UPDATE(instruction.c) != TRINE_UPDATE_ADD)
        only_added[TRINE_TARGET_OPERAND(instruction.c)] = false;
    }
    program_.for_each_use([&](std::uint32_t value) {
      const trine_instruction& used = program_.instructions[value];
      if (used.opcode == TRINE_OP_scatter) only_added[TRINE_TARGET_OPERAND(used.c)] = false;
    });
    for (const auto& [argument, table] : tracer_.tables) {
      if (table.shared_shape || !trace_.writes[argument] || !only_added[table.operand] || !table.form.dense ||
          is_complex(table.form.dtype))
        continue;
      trace_.scalars.push_back({Part::size, argument, 0});
      program_.operands[table.operand].tally = static_cast<std::uint16_t>(trace_.scalars.size());
    }
  }

  /// A vectorized function's is described at each launch, once its axes are merged.
  void describe_domain() {
    trine_program& header = program_.header;
    header.scalar_count = static_cast<std::uint32_t>(trace_.scalars.size());
    const bool reduces = call_.reduce != Reduce::none;
    (reduces ? header.reduced_rank : header.kept_rank) = static_cast<std::uint8_t>(launch_rank());
    header.reduces_innermost = reduces ? 1 : 0;
    header.row_multiple = 1;
    header.wide_index = call_.small ? 0 : 1;
    if (support::argument_words(std::max<std::size_t>(launch_rank(), 1), program_.operands.size(),
                                header.scalar_count) > TRINE_MAX_ARGUMENT_WORDS) {
      throw ValueError("there are too many arguments and results for one launch");
    }
  }

  Tracer& tracer_;
  const CallClass& call_;
  Trace& trace_;
  ir::Program& program_;
  ir::Simplifier& builder_;
};

/// Rethrows an error of the first of these types that it has, with the function's name and the place.
template <class First, class... Others>
void rethrow_located(const Error& error, const Tracer& tracer) {
  if (dynamic_cast<const First*>(&error) != nullptr)
    fail<First>("{}: {}{}", tracer.description.name, error.what(), tracer.place_suffix());
  if constexpr (sizeof...(Others) > 0) rethrow_located<Others...>(error, tracer);
}

}  // namespace

std::shared_ptr<const Trace> make_trace(const Description& description, const CallClass& call_class,
                                        tracing::Call& call, DeviceState& device,
                                        std::span<const Literal> earlier_literals) {
  constexpr int most_passes = 200;
  Hindsight hindsight;
  hindsight.earlier_literals = earlier_literals;
  for (; hindsight.passes < most_passes; ++hindsight.passes) {
    Tracer tracer(description, call_class, call.arguments, hindsight, device);
    tracer.caller_frame = __builtin_frame_address(0);
    const Listener listener(&tracer, nullptr);
    try {
      Pass pass(tracer);
      Journal& journal = tracer.trace->journal;
      journal.parameters = pass.parameters();
      record::begin_body(tracer);
      const std::vector<tracing::Value> returned = call.body.run(call.body.context, journal.parameters);
      const std::vector<tracing::Value> results = record::end_body(tracer, returned);
      if (tracer.stale) continue;
      tracer.place = tracer.refused_at;
      if (!tracer.refusal.empty()) throw TypeError(tracer.refusal);
      write_inputs(journal, returned);
      pass.finish(results);
      if (!description.options.frozen) journal.outlines = tracer.outlines();
      tracer.trace->name = description.name;
      return tracer.trace;
    } catch (const Error& error) {
      rethrow_located<TypeError, IndexError, OverflowError, AxisError, ValueError>(error, tracer);
      throw;
    }
  }
  fail<TypeError>("{}: the function does something different each time that it is traced", description.name);
}

}  // namespace trine::detail
