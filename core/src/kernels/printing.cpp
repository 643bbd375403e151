#include "kernels/printing.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include <fmt/core.h>

#include "base/fail.hpp"
#include "kernels/vectors.hpp"
#include "runtime/device_state.hpp"

namespace trine::detail {
namespace {

using ir::Expr;

/// A record must begin within so many cells. The log is longer by the longest record.
constexpr std::int64_t log_cells = std::int64_t{1} << 16;

void append_cells(std::vector<Expr>& cells, const ir::Value& value, DType dtype) {
  if (!is_integer(dtype)) {
    const ir::Value wide = ir::convert(value, dtype, is_complex(dtype) ? complex128 : float64);
    cells.push_back(wide.re);
    if (wide.is_complex()) cells.push_back(wide.im);
    return;
  }
  const Expr bits = cast(value.re, TRINE_TYPE_u64);
  cells.push_back(cast(shift_right(bits, 32), TRINE_TYPE_f64));
  cells.push_back(cast(bit_and(bits, 0xFFFF'FFFF), TRINE_TYPE_f64));
}

std::string shortest(double value, DType dtype) {
  if (std::isnan(value)) return "nan";
  return component_of(dtype) == float64 ? fmt::format("{}", value)
                                        : fmt::format("{}", static_cast<float>(value));
}

/// As Python spells it. Moves past its cells.
std::string spelled(const double*& cell, DType dtype) {
  const double first = *cell++;
  if (dtype == bool_) return first != 0 ? "True" : "False";
  if (is_integer(dtype)) {
    const std::uint64_t bits = static_cast<std::uint64_t>(first) << 32U | static_cast<std::uint64_t>(*cell++);
    return dtype == uint64 ? std::to_string(bits) : std::to_string(static_cast<std::int64_t>(bits));
  }
  const std::string real = shortest(first, dtype);
  if (!is_complex(dtype)) return real.find_first_of(".en") == std::string::npos ? real + ".0" : real;
  const std::string imaginary = shortest(*cell++, dtype);
  return fmt::format("({}{}{}j)", real, imaginary.starts_with('-') ? "" : "+", imaginary);
}

}  // namespace

void print(Tracer& tracer, std::span<const std::string_view> texts, std::span<const tracing::Value> values,
           tracing::Writer writer) {
  if (texts.size() != values.size() + 1) throw ValueError("print takes one more text than values");
  ir::Builder& builder = tracer.builder;
  Trace& trace = *tracer.trace;
  Printing& printing = trace.printing;
  if (printing.statements.empty()) {
    printing.operand =
        tracer.add_table_operand(tracer.add_hidden({HiddenArgument::Kind::log, float64, 0}), float64);
  }
  printing.writer = writer;
  std::vector<Expr> cells{
      builder.constant(TRINE_TYPE_f64, static_cast<double>(printing.statements.size())),
      tracer.call.rank > 0 ? cast(tracer.point(), TRINE_TYPE_f64) : builder.constant(TRINE_TYPE_f64, 0)};
  Printing::Statement statement{{std::string(texts[0])}, {}};
  for (std::size_t place = 0; place < values.size(); ++place) {
    const vectors::Items items = vectors::items_of(tracer, values[place]);
    if (!items.shape.empty()) statement.texts.back() += '[';
    for (const tracing::Value item : items.values) {
      const Symbol number = tracer.number(item);
      append_cells(cells, tracer.as(number, number.type.dtype), number.type.dtype);
      statement.dtypes.push_back(number.type.dtype);
      statement.texts.emplace_back(", ");
    }
    statement.texts.back() = fmt::format("{}{}", items.shape.empty() ? "" : "]", texts[place + 1]);
  }
  statement.cells = cells.size();
  printing.statements.push_back(std::move(statement));
  std::int64_t& size =
      std::ranges::find(trace.hidden, HiddenArgument::Kind::log, &HiddenArgument::kind)->size;
  size = std::max<std::int64_t>(size, log_cells + std::ssize(cells));

  const Expr claimed =
      ir::scatter(printing.operand, builder.constant(TRINE_TYPE_i64, 0),
                  builder.constant(TRINE_TYPE_f64, static_cast<double>(cells.size())), TRINE_UPDATE_ADD)
          .re;
  tracer.flow.begin_if(claimed < log_cells);
  Expr offset = cast(claimed, TRINE_TYPE_i64);
  for (const Expr cell : cells) ir::scatter(printing.operand, offset = offset + 1, cell, TRINE_UPDATE_STORE);
  tracer.flow.end();
}

void Printing::clear(DeviceState& device, void* log) {
  const double none = 0;
  device.upload(log, &none, sizeof none);
}

void Printing::write(DeviceState& device, const void* log) const {
  double claimed = 0;
  device.download(&claimed, log, sizeof claimed);
  if (claimed == 0) return;
  const std::size_t longest = std::ranges::max(statements, {}, &Statement::cells).cells;
  std::vector<double> cells(std::min(static_cast<std::size_t>(claimed), log_cells - 1 + longest));
  device.download(cells.data(), static_cast<const double*>(log) + 1, std::ssize(cells) * itemsize(float64));

  std::vector<const double*> records;
  std::size_t next = 0;
  // A launch that a failed check has stopped may have left a record unwritten.
  while (next < std::min<std::size_t>(cells.size(), log_cells) && cells[next] >= 0 &&
         cells[next] < static_cast<double>(statements.size())) {
    const std::size_t end = next + statements[static_cast<std::size_t>(cells[next])].cells;
    if (end > cells.size()) break;
    records.push_back(&cells[std::exchange(next, end)]);
  }
  std::ranges::stable_sort(records, {}, [](const double* record) { return record[1]; });
  std::string text;
  for (const double* cell : records) {
    const Statement& statement = statements[static_cast<std::size_t>(*cell)];
    cell += 2;
    for (std::size_t place = 0; place < statement.dtypes.size(); ++place)
      text += statement.texts[place] + spelled(cell, statement.dtypes[place]);
    text += statement.texts.back();
  }
  if (static_cast<double>(next) < claimed) text += "(the kernel printed more than there is room for)\n";
  if (writer != nullptr) return writer(text);
  std::fwrite(text.data(), 1, text.size(), stdout);
}

}  // namespace trine::detail
