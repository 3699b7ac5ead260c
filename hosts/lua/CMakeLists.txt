# Compiled once, for the module and for the command line.
add_library(isthmus_lua_host OBJECT
  bulk.cpp
  confinement.cpp
  errors.cpp
  functions.cpp
  handles.cpp
  host.cpp
  integers.cpp
  library.cpp
  marshaller.cpp
  members.cpp
  module.cpp
  objects.cpp
  packs.cpp
  runtime.cpp
  sandbox.cpp
  stack_host.cpp
  state_lock.cpp)
target_include_directories(isthmus_lua_host PUBLIC "${PROJECT_SOURCE_DIR}/hosts")
target_include_directories(isthmus_lua_host SYSTEM PUBLIC ${LUA_INCLUDE_DIR})
target_compile_options(isthmus_lua_host PRIVATE "SHELL:-include lua/weak_api.hpp")
target_link_libraries(isthmus_lua_host PUBLIC isthmus_marshal isthmus_readers)

# The loader of packs is compiled in, as a string.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS packs.lua)
file(READ packs.lua pack_loader)
file(CONFIGURE OUTPUT packs.lua.inc CONTENT "R\"lua(@pack_loader@)lua\"" @ONLY)
target_include_directories(isthmus_lua_host PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

if(NOT builds_LUA)
  return()
endif()

# Lua's own symbols come from the interpreter that loads it.
add_library(isthmus_lua MODULE)
target_link_libraries(isthmus_lua PRIVATE isthmus_lua_host)
# One is strong, so that a program that exports none of them cannot load it.
target_link_options(isthmus_lua PRIVATE LINKER:--undefined=luaL_error)
isthmus_extension(isthmus_lua lua isthmus)
