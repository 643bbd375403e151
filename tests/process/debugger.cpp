// packaging/trine-gdb.py, in the real gdb.
#include "tests/helpers.hpp"
#include "tests/process/command.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("debugger");

/// What gdb says to these commands, once it has stopped debugged.cpp in `main`.
std::string debug(const std::vector<std::string>& commands) {
  std::string line = "TRINE_BACKEND=" + default_device().name() +
                     " gdb -nx -batch -iex 'set debuginfod enabled off' -x \"" TRINE_TEST_SOURCE
                     "/packaging/trine-gdb.py\" -ex 'break stop_here' -ex run -ex up";
  for (const std::string& command : commands) line += " -ex '" + command + "'";
  return run_bash(line + " " + built("tests/trine-debugged") + " </dev/null");
}

TEST_CASE("gdb shows arrays, and the program goes on unharmed") {
  const std::string said = debug({"info locals", "print reference", "print *others._M_impl._M_start@6",
                                  "print *(trine::Array*) &stop_here", "print *(trine::Shape*) &stop_here",
                                  "continue", "continue", "continue", "up", "print x", "delete", "continue"});
  const auto shown = [](const std::string& kind, const std::string& values) {
    const bool hidden = !default_device().uses_host_memory() && values != "{}" && values != "<pending>";
    return kind + " on " + default_device().name() + " = " + (hidden ? "<in the device's memory>" : values);
  };
  for (const std::string& line : {
           "matrix = " + shown("float32 (6,)", "{0.1, 2.0, -3.0, 4.0, 5.0, 6.5}"),
           "view = " + shown("float32 (2, 2)", "{{-3.0, 6.5}, {0.1, 4.0}}"),
           "$1 = " + shown("float32 (2, 2)", "{{-3.0, 6.5}, {0.1, 4.0}}"),
           "large = " + shown("int64 (1000000,)", "{0, 1, 2, ..., 999997, 999998, 999999}"),
           "lazy = " + shown("int64 (1000000,)", "<pending>"),
           "faulty = " + shown("int64 (1000000,)", "<failed>"),
           "picked = " + shown("int64 (2,)", "{7, 999999}"),
           "masked = " + shown("int64 (?,)", "<pending>"),
           shown("2, 2)", std::string(40, '{') + "5, 5}, {5, 5}}"),
           shown("bool (2,)", "{true, false}"),
           shown("complex128 (1,)", "{1.0-2.5j}"),
           shown("int8 ()", "-7"),
           shown("float16 (1, 1, 1, 1, 1, 1, 2)", "{{{{{{{0.1, 0.1}}}}}}}"),
           shown("float64 (0, 3)", "{}") + ", <no array>}",
           std::string("$3 = <invalid>\n$4 = <invalid>"),
           // A replay has yet to make the write, so the memory is out of date.
           "$5 = " + shown("float32 (6,)", "<pending>"),
           std::string("ended with 999999000000\n"),
       }) {
    CHECK_HAS(said, line);
  }
  CHECK_EQ(said.find("Python Exception"), std::string::npos);
}

TEST_CASE("trine-print computes an array, unless that could hang") {
  const std::string said =
      debug({"trine-print lazy", "trine-print masked", "trine-print faulty", "trine-print 1",
             "set scheduler-locking on", "trine-print lazy", "set scheduler-locking off", "delete",
             "tbreak trine::detail::flush", "continue", "frame function main", "trine-print lazy", "delete",
             "continue"});
  CHECK_HAS(said, "[      0       2       4 ... 1999994 1999996 1999998]\n[0 1 2]\n");
  CHECK_HAS(said, "index 1000000 is out of range");
  CHECK_HAS(said, "1 is not a trine::Array");
  CHECK_HAS(said, "Trine's threads must run");
  CHECK_HAS(said, "this thread is inside Trine");
  CHECK_HAS(said, "ended with 999999000000\n");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test
