// The state of one pass over a user's function.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ir/simplifier.hpp"
#include "kernels/numbering.hpp"
#include "kernels/trace.hpp"

namespace trine::detail {

struct ValueType {
  DType dtype = int64;
  bool weak = false;
  bool builtin = false;  ///< It stands for Python's float or complex, although it keeps a dtype.

  bool is_pythons() const { return weak || builtin; }
  friend bool operator==(const ValueType&, const ValueType&) = default;
};

/// For each of the launch's axes, the index of an element that tells its coordinate, if one does: that
/// index's axis, and its value's number.
using Owners = std::vector<std::optional<std::pair<std::size_t, std::uint32_t>>>;

/// What a tracing::Value stands for.
struct Symbol {
  /// A table is an array argument or one that lanes share, and an element is one of its. A local and a cell
  /// are those of a `Local`.
  enum class Kind : std::uint8_t { number, variable, table, element, local, cell, generator };

  Kind kind = Kind::number;
  ValueType type;
  ir::Value value;                                ///< Unset for a constant and for a table.
  std::optional<Scalar> constant = std::nullopt;  ///< Always weak.
  std::uint32_t region = 0;
  /// A variable's number among those of its mark, and that mark; a table's or element's argument; or the
  /// number of a local.
  std::size_t place = 0;
  std::size_t mark = 0;
  ir::Expr offset = {};  ///< Of an element.
  Owners owners = {};
  Owners lane_owners = {};   ///< The same for the axes of the lanes.
  ir::Expr as_float32 = {};  ///< Of a kernel's plain float argument, which the host has rounded.
  /// Of a constant that may be passed as a scalar argument: its place among the journal's literals.
  std::optional<std::size_t> literal = std::nullopt;
  bool is_counter = false;  ///< See `counter_range`.
  /// Of a value that was computed from an element, which storing it there would update.
  std::string_view function = {};
  std::array<tracing::Value, 2> operands = {};
  std::optional<tracing::Value> widened = std::nullopt;  ///< The element of which it is a wider integer.
  std::vector<tracing::Value> leading = {};              ///< The indices that have made an array a view.
  /// The argument and axis whose extent it is.
  std::optional<std::pair<std::size_t, std::size_t>> extent_of = std::nullopt;
  ir::Expr key = {};  ///< Of a generator's stream. Its value is the variable that counts the words drawn.

  bool is_array() const { return kind == Kind::table || kind == Kind::local; }
};

/// An array of constant shape that is no argument. Exactly one of the three forms holds it.
struct Local {
  Shape shape;
  ValueType type;
  std::vector<tracing::Value> items = {};  ///< If it is small, and never written.
  std::vector<ir::Value> variables = {};   ///< If it is small, and written.
  std::optional<std::uint32_t> operand = std::nullopt;
  ir::Expr base = {};  ///< The offset of a point's first element in that operand; unset for constants.
  std::optional<ir::Range> range = std::nullopt;  ///< Of weak integers in that operand.
  bool is_constant = false;
  bool is_variable = false;  ///< See `tracing::declare_array`.
  bool is_replaced = false;  ///< Its name has been given another array.
  std::uint32_t region = 0;
};

/// What a pass needs at one place, but finds out only at a later one. Passes are repeated until it is stable.
struct Hindsight {
  struct Variable {
    std::optional<ValueType> type;
    bool fixed = false;
    bool counts = false;
    ir::Range constants{0, 0};  ///< The integer constants that it is given.
    ir::Range range{0, 0};      ///< Of a weak integer, if there are checks.
    bool is_counter = false;
  };
  struct Scope {
    bool cut_short = false;  ///< A jump skips the rest of the function, or of a turn.
    bool left = false;       ///< A jump ends the loop.
    bool continued = false;  ///< A jump ends only a turn.
    bool guarded = false;    ///< Some jump is followed by a guard, and so does not leave the loop at once.
  };
  /// Of the updates that may meet each other.
  struct Ways {
    std::string_view first;
    bool mixed = false;  ///< There is another too.
  };
  struct Table {
    bool contended = false;            ///< Points may update the same element.
    std::map<std::size_t, Ways> ways;  ///< By the loop over lanes within which they meet, or else under 0.
    std::set<std::size_t> paired;      ///< Among its stores; see `is_paired`.
    std::set<std::size_t> watched;     ///< Among its reads, those that a checked store is computed from.
    std::set<std::size_t> contended_loops;  ///< Those whose lanes may update the same element.
  };

  std::vector<std::vector<Variable>> marks;
  std::vector<Scope> scopes;
  bool checks_go_on = false;  ///< A point may go on after a failed check, with values that no loop may trust.
  std::map<std::size_t, Table> tables;
  std::map<std::size_t, DType> inferred_locals;  ///< Those that are variables without a given dtype.
  std::set<std::size_t> written_locals;
  std::set<std::size_t> shared_locals;  ///< Those that lanes write, and that were made outside their loop.
  int passes = 0;                       ///< Those that have ended.
  /// What the run that found the previous trace outdated knew of the first literals.
  std::span<const Literal> earlier_literals;
};

/// Keeps the regions that are open, and turns jumps into flags: a Program has no other way to leave early.
class Flow {
 public:
  Flow(ir::Builder& builder, Hindsight& hindsight, bool& stale)
      : builder_(builder), hindsight_(hindsight), stale_(stale) {}

  /// The innermost region, and the innermost that the user wrote.
  std::uint32_t region() const { return frames_.empty() ? 0 : frames_.back().region; }
  std::uint32_t written_region() const;
  bool is_open(std::uint32_t region) const;
  bool in_lanes() const { return lanes_region_ != 0; }
  /// Whether a loop over lanes is open, and this open region lies around it.
  bool is_around_lanes(std::uint32_t region) const { return region < lanes_region_; }

  void begin_if(ir::Expr condition);
  void begin_else();
  /// `most_iterations` is 0 unless they are known to be few.
  void begin_loop(std::uint32_t most_iterations = 0);
  void loop_while(ir::Expr condition);
  /// Takes over these nested loops, which have been begun, as one region.
  void enter_lanes(std::vector<ir::Expr> loops);
  void begin_function();
  /// Makes all the loops that the point is in, or comes to, end unless this holds.
  void stop_loops_unless(ir::Expr holds);
  void end();
  void jump(tracing::Jump where);
  /// Throws unless all that the user began has ended.
  void finish() const;

 private:
  enum class Kind : std::uint8_t { branch, loop, function, guard };
  struct Frame {
    Kind kind;
    std::uint32_t region;
    ir::Expr begin = {};
    ir::Expr condition = {};
    std::size_t scope = 0;
    ir::Expr skipping = {};  ///< Variables, if the scope needs them.
    ir::Expr leaving = {};
    bool escaped = false;                    ///< A jump from inside it may skip what follows it.
    std::vector<ir::Expr> outer_loops = {};  ///< Of lanes with several axes, from the inside out.
  };

  Frame& push(Kind kind, std::uint32_t region);
  Frame& push_scope(Kind kind, std::uint32_t region);
  Frame pop();
  void learn(bool& fact);
  void raise_flag(ir::Expr flag, bool& needed);
  void guard_the_rest();
  ir::Expr is_clear(ir::Expr flag);

  ir::Builder& builder_;
  Hindsight& hindsight_;
  bool& stale_;
  const ir::Expr failed_ = builder_.emit(TRINE_OP_variable, TRINE_TYPE_u8);
  std::vector<Frame> frames_;
  std::uint32_t regions_ = 0;
  std::size_t scopes_ = 0;
  std::uint32_t lanes_region_ = 0;
};

class Tracer {
 public:
  Tracer(const Description& about, const CallClass& call_class, std::span<tracing::Argument> given,
         Hindsight& known, DeviceState& stand_in);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer() = default;

  tracing::Value add(Symbol entry);
  tracing::Value add(const ir::Value& value, ValueType type) {
    return add({Symbol::Kind::number, type, value});
  }
  /// Throws for a value of another trace, or of a region that has ended.
  Symbol entry(tracing::Value value) const;
  /// The same, read if it is a variable. Throws for an array.
  Symbol number(tracing::Value value);
  /// Throws unless the value is an element.
  Symbol element(tracing::Value value) const;
  /// A number in this dtype. A weak integer must fit.
  ir::Value as(const Symbol& number, DType dtype);
  ir::Expr truth(tracing::Value value) { return as(number(value), bool_).re; }
  ir::Value zero(DType dtype);
  /// As an i64, or a u64 if it is one. Throws unless it is an integer.
  ir::Expr integer(const Symbol& number, const char* role);

  /// Without a dtype, the operand has no memory.
  std::uint32_t add_operand(Origin origin, std::optional<DType> dtype, trine_walk walk);
  /// An operand that is reached only by offsets.
  std::uint32_t add_table_operand(std::size_t argument, DType dtype);
  /// Gives the argument's number.
  std::size_t add_hidden(HiddenArgument argument);
  ir::Expr scalar(Origin origin, trine_type type);
  /// The point's place in the row-major order of a kernel's shape, as an i64.
  ir::Expr point();

  /// Makes the trace depend on a constant's value.
  void pin(const Symbol& number) const;
  /// Makes a constant part of the program. One that has changed before is spared, if it can be.
  void compile_in(Symbol& number, bool even_if_changed) const;

  /// A site whose message has the kernel's name and the current place.
  std::uint32_t add_site(FaultSite site, std::string subject = "",
                         std::optional<std::size_t> argument = std::nullopt);
  /// `value` must not be 0 when the check fails.
  void check(ir::Expr holds, ir::Expr value, std::uint32_t site);
  std::string place_suffix() const;
  /// Keeps the place of a gather or a scatter, for the report of a race.
  void note_access(const ir::Value& access) const;
  /// For each value.
  std::vector<Outline> outlines() const;

  const Description& description;
  const CallClass& call;
  /// Those of the call that is being traced. Whatever is read from them must be kept in `fixed_extents`.
  const std::span<tracing::Argument> arguments;
  Hindsight& hindsight;
  DeviceState& device;
  std::shared_ptr<Trace> trace = std::make_shared<Trace>();
  ir::Simplifier builder;
  /// The hindsight has changed, so this pass's program will not be used.
  bool stale = false;
  Flow flow{builder, hindsight, stale};
  Numbering numbering{trace->program, builder};
  tracing::Place place;
  /// An error that rests on the dtypes of variables, and so counts only if the pass is not stale.
  std::string refusal;
  tracing::Place refused_at;
  const void* caller_frame = nullptr;  ///< The stack frame from which the function is run.

  /// A gather, or variables that hold the latest offset and result of one.
  struct Read {
    ir::Expr offset;
    ir::Value value;
  };
  /// By the value numbers of offsets.
  struct Store {
    std::uint32_t offset = 0;
    std::set<std::uint32_t> sources;
  };
  struct Table {
    std::string name;
    ParameterClass form;
    std::optional<Shape> shared_shape;  ///< If it is no argument.
    std::uint32_t region = 0;
    std::uint32_t operand = 0;
    std::vector<ir::Expr> extents;
    std::vector<ir::Expr> strides;
    std::optional<Owners> owners;   ///< Of the updates so far that were taken to be uncontended.
    std::vector<ir::Expr> updated;  ///< Their offsets.
    bool is_proved = true;          ///< They are uncontended in every call.
    bool is_testable = true;        ///< A call's own numbers may show that they are.
    std::vector<Read> reads;
    std::map<std::size_t, Read> watches;  ///< By the place among the reads.
    std::vector<Store> stores;
    /// The region of the latest check of each index, by its axis and its value number.
    std::map<std::pair<std::size_t, std::uint32_t>, std::uint32_t> checked;
  };
  std::map<std::size_t, Table> tables;  ///< By argument; the shared ones follow those.
  std::vector<Local> locals;
  std::int64_t shared_bytes = 0;

  /// The latest loop over lanes.
  struct Lanes {
    std::size_t number = 0;
    Shape shape;
    ir::Expr place;                        ///< The lane's, in row-major order.
    std::map<std::size_t, Owners> owners;  ///< By table, of the updates that were taken to be uncontended.
  };
  Lanes lanes;
  std::vector<ir::Expr> coordinates;  ///< Each counts from 0, whatever the range of its axis.
  /// The variables that hold the results, once some point has returned early.
  std::optional<std::vector<tracing::Value>> early_results;

  struct Mark {
    std::uint32_t region = 0;
    std::vector<ir::Value> variables;  ///< Those that an earlier pass asked for.
    std::size_t declared = 0;
  };
  std::vector<Mark> marks;

 private:
  ir::Value constant_as(const Symbol& number, DType dtype);

  const std::uint64_t serial_;
  std::vector<Symbol> entries_;
};

/// A number of the same kind as a weak value's dtype, to ask how it promotes.
Scalar weak_example(DType dtype);

}  // namespace trine::detail
