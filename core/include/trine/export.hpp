#pragma once

#if __cplusplus < 202002L
#error "Trine needs C++20: compile with -std=c++20 or later"
#endif

#define TRINE_API __attribute__((visibility("default")))
