#pragma once

#if __cplusplus < 202002L
#error "Trine needs C++20: compile with -std=c++20 or later"
// A missing file stops the compiler, whose further errors would bury that one.
#include <Trine needs C++20>
#endif

#define TRINE_API __attribute__((visibility("default")))
