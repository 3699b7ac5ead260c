// Lua's API, declared weak, so that a Lua that lacks part of it can load the module and be told why
// it will not do. The build puts this in front of each file.
#pragma once

#include <luaconf.h>

#undef LUA_API
#define LUA_API extern __attribute__((weak))
