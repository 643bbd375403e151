#pragma once

#include <trine/sharing.hpp>
