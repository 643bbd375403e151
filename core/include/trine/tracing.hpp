// What a front end calls to turn a user's function into a program. <trine/kernel.hpp> is the one for C++, and
// the Python package has another; a binding for any other language can use this too.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine {

namespace random {
class Generator;
}

struct KernelOptions {
  ByName by_name = {};
  /// Without checks, an index out of range can corrupt memory, and on a GPU break the device for the process.
  bool checks = true;
  /// Whether a product and the sum that it enters are rounded once, in the same places on every backend.
  bool fma = false;
  /// A promise that nothing that the function reads will change, other than its arguments. It is then not run
  /// again at each call, and all its plain numbers are compiled in.
  bool frozen = false;
};

namespace tracing {

/// A place in the user's source. The name must stay valid until the trace ends.
struct Place {
  const char* file = "";
  int line = 0;

  /// As a default argument, it gives the caller's.
  static Place here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) { return {file, line}; }
};

/// A number, variable, array, element or generator in the trace that this thread is making.
struct Value {
  std::uint64_t trace = 0;
  std::uint32_t number = 0;
};

// The functions from here to `Function` work only while this thread runs a Body.

/// The place that errors and checks name from now on. One without a line changes nothing.
TRINE_API void move_to(Place place);

/// Without a dtype it is weak. The address of a variable that it was read from hints that it may change.
TRINE_API Value constant(const Scalar& number, std::optional<DType> dtype = std::nullopt,
                         const void* variable = nullptr);
TRINE_API DType dtype_of(Value value);
TRINE_API bool is_weak(Value value);
/// Any elementwise function, or `where`, `real`, `imag`, `make_complex` or `fma`, by its name. Small arrays
/// broadcast, and give a new one. They also have `sum`, `prod`, `mean`, `min`, `max`, `any`, `all` and `norm`
/// of all their elements, and `dot` and `cross`.
TRINE_API Value compute(std::string_view function, std::span<const Value> arguments);
/// As `compute`, for a C++ operator: bools add as integers, and the quotient of two integers is refused.
TRINE_API Value operate(std::string_view function, std::span<const Value> arguments);
/// A weak result stands for Python's bool, int, float or complex.
TRINE_API Value convert(Value value, DType dtype, bool weak = false);
/// For a result of Python's own functions. A bool becomes weak. A float keeps its dtype, but compares to weak
/// bools.
TRINE_API Value as_builtin(Value value);

/// A check, whose failure is a ValueError, or an IndexError, with this text.
TRINE_API void require(Value condition, std::string_view complaint, bool of_index = false);

/// Throws a front end's own exception, of the kind that it has given. It may be called on any thread.
struct Thrower {
  void (*function)(const void* kind, const std::string& message);
  const void* kind;
};
/// A check that fails wherever it is reached, even if the checks are off.
TRINE_API void raise(Thrower thrower, std::string_view complaint);

/// Takes all that one call has printed, once the call has run. It may be called on any thread.
using Writer = void (*)(std::string_view text);
/// Prints the numbers and small arrays between the texts, of which there is one more. Without a writer, they
/// go to the standard output.
TRINE_API void print(std::span<const std::string_view> texts, std::span<const Value> values,
                     Writer writer = nullptr);

/// The number of axes; nothing if it is not an array.
TRINE_API std::optional<std::int64_t> rank_of(Value value);
TRINE_API Value extent(Value array, std::int64_t axis);
/// The value of a constant or of an extent. The trace then serves only calls in which it is the same.
TRINE_API std::int64_t fixed(Value integer);
/// Checks the indices, and gives what the element holds now. Of negative ones, only constants count from the
/// end. Fewer indices than axes give a view, which can be stored to and updated as an element can.
TRINE_API Value element(Value array, std::span<const Value> indices);
/// The element, with what it holds now.
TRINE_API Value reread(Value element);
/// A value that is this element combined with another, as by `x[k] | v`, is stored as one update.
TRINE_API void store(Value element, Value value);
/// Like `+=`, but atomic unless each point is known to have elements of its own. Gives what it held before.
TRINE_API Value accumulate(Value element, Value value, bool subtracts);
enum class Atomic : std::uint8_t { exchange, add, minimum, maximum };
/// Gives what the element held before.
TRINE_API Value atomic(Atomic update, Value element, Value value);

/// A zeroed array that the point's lanes share, or if it is made in a loop over them, that is a lane's own.
TRINE_API Value local(const Shape& shape, DType dtype);
/// A small array of the point's own, from its numbers in row-major order, or from its rows.
TRINE_API Value pack(std::span<const Value> items, const Shape& shape);
/// An array of constants, from its bytes in row-major order. Its elements may be weak.
TRINE_API Value table(std::string_view bytes, const Shape& shape, DType dtype, bool weak);

enum class Distribution : std::uint8_t { uniform, normal, exponential, integers };
TRINE_API bool is_generator(Value value);
/// The next numbers of the point's stream, as `random::Generator` would give them: one, or a small array of
/// the shape to which this one and the parameters broadcast. Without parameters, the distribution is the
/// standard one. Those of `integers` are the least and the greatest.
TRINE_API Value draw(Value generator, Distribution distribution, std::span<const Value> parameters,
                     const Shape& shape, DType dtype);

/// A place at which variables can be declared later, once it is known that they are needed.
TRINE_API std::uint32_t mark();
/// Without a dtype, the variable takes one that suits all that is assigned to it. If it `counts`, a weak
/// integer keeps it at 64 bits.
TRINE_API Value declare(std::uint32_t mark, std::optional<DType> dtype, bool counts);
/// A copy of a small array, which `rebind` assigns in place. Without a dtype, it takes one that suits all
/// that is assigned to it.
TRINE_API Value declare_array(Value array, std::optional<DType> dtype);
TRINE_API bool is_variable(Value value);
TRINE_API void assign(Value variable, Value value);
/// What a variable or a small array holds now; any other value itself.
TRINE_API Value read(Value value);
/// Assigns a variable. Any other value is replaced, which is allowed only in the region `home`.
TRINE_API void rebind(Value& name, std::uint32_t home, Value value);

/// A value that is made in a region can be used only until that region ends.
TRINE_API std::uint32_t current_region();
TRINE_API void begin_if(Value condition);
TRINE_API void begin_else();
/// Evaluate the condition next, and then call `loop_while`.
TRINE_API void begin_loop();
TRINE_API void loop_while(Value condition);
/// Gives the counter of a loop over Python's `range`.
TRINE_API Value begin_range(Value start, Value stop, Value step);
/// A loop over the lanes of the point's group, which have one to three axes. Gives the lane's index on each.
TRINE_API std::array<Value, 3> begin_lanes(const Shape& shape);
/// A region that `Jump::leave_function` leaves.
TRINE_API void begin_function();
TRINE_API void end();
enum class Jump : std::uint8_t { next_turn, leave_loop, leave_function };
TRINE_API void jump(Jump where);
/// Ends the Body early for the points that reach it, with these results. Use it outside `begin_function`.
TRINE_API void return_early(std::span<const Value> results);

/// Runs the user's function on its parameters, and gives the values that it returns. Unless it is frozen, it
/// is run at each call, perhaps several times, and must do the same each time within that call.
struct Body {
  std::vector<Value> (*run)(const void* context, std::span<const Value> parameters);
  const void* context;
};

struct Argument {
  Operand value;
  std::optional<DType> dtype = std::nullopt;  ///< Of a number that is not weak.
  bool is_copy = false;                       ///< Of the user's array, so that writing to it is an error.
  random::Generator* generator = nullptr;     ///< If given, it is the argument, and the value is any number.
};

enum class Reduce : std::uint8_t { none, sum, min, max };

struct Call {
  Body body;
  std::vector<Argument> arguments;
  /// A kernel's. Without it, the function is applied to the elements of its arguments, broadcast together.
  std::optional<Shape> shape = std::nullopt;
  Reduce reduce = Reduce::none;
  std::optional<Device> device = std::nullopt;  ///< For a call without arrays.
  /// If given, the indices on each axis of the shape, as Python's `range` has them. They replace its extents.
  std::vector<Slice> ranges = {};
};

/// The traces of one function, each for one class of arguments. Copies share them.
class TRINE_API Function {
 public:
  /// `parameters` names the arguments, and not the indices, in errors.
  Function(std::string name, KernelOptions options, std::vector<std::string> parameters = {});

  /// Gives an array for each value that the function returns.
  std::vector<Array> run(Call call) const;
  /// What the call's device would compile, or if it compiles nothing, the program that it would interpret.
  std::string source(Call call) const;
  /// Throws ShapeError unless the shape has an axis for each index that the function takes.
  void require_rank(const Shape& shape, std::size_t indices) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace tracing
}  // namespace trine
