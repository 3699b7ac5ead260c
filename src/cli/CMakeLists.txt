# Built programs have these too.
add_library(isthmus_interpreter STATIC commands.cpp interpreter.cpp)
target_link_libraries(isthmus_interpreter PUBLIC isthmus_lua_host)

add_executable(isthmus_cli
  build.cpp
  build_scripts.cpp
  call.cpp
  capabilities.cpp
  check.cpp
  check_header.cpp
  diff.cpp
  explain.cpp
  gen.cpp
  import.cpp
  main.cpp
  manifest.cpp
  policy_options.cpp
  run.cpp)
set_target_properties(isthmus_cli PROPERTIES
  OUTPUT_NAME isthmus
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
  ENABLE_EXPORTS ON)  # Scripts load C modules, which need Lua's symbols.

if(ISTHMUS_LUA_ARCHIVE)
  set(lua_library "$<LINK_LIBRARY:WHOLE_ARCHIVE,${ISTHMUS_LUA_ARCHIVE}>" m)
else()
  set(lua_library ${LUA_LIBRARIES})
endif()
target_link_libraries(isthmus_cli PRIVATE
  isthmus_interpreter isthmus_lua_host isthmus_builder isthmus_abi isthmus_diff isthmus_sdk isthmus_writers ${lua_library})
