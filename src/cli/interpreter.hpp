// The Lua that `run` and `call` work in.
#pragma once

#include <lua.hpp>

#include "support/function_ref.hpp"

namespace isthmus::cli {

/// Runs `work` in a new state that can `require("isthmus")`, reports any error that it raises, and
/// gives the exit status. `work` keeps nothing on its stack that needs a destructor.
[[nodiscard]] int with_lua(FunctionRef<void(lua_State*)> work, bool shows_traceback);

}  // namespace isthmus::cli
