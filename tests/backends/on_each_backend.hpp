// The suite whose tests run once on each backend.
#pragma once

#include <gmock/gmock.h>

#include "backends/fixture.hpp"

namespace isthmus::sketch {

class OnEachBackend : public testing::TestWithParam<Backend*> {
 protected:
  static Backend& backend() { return *GetParam(); }
  static bool is_jit() { return backend().name() == "jit"; }
};

}  // namespace isthmus::sketch
