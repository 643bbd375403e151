#pragma once

#define TRINE_API __attribute__((visibility("default")))
