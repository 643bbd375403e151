#include "tools/command.hpp"

int main(int argc, char** argv) { return trine::tools::run_command({argv + 1, argv + argc}); }
