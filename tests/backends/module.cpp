// Stands for an extension module, with its own copy of the engine.
#include "backends/fixture.hpp"

extern "C" [[gnu::visibility("default")]] bool module_round_trips() {
  using namespace isthmus;
  Backend& backend = *sketch::must(choose_backend());
  return sketch::adder(backend, 0).has_value() && sketch::round_trips(backend, 1);
}
