# The runtime of app libraries: runtime.a, lua.a and image.h. The main build makes this machine's;
# for another target, scripts/runtime configures this folder alone.
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(IsthmusAppRuntime LANGUAGES C CXX)
  include(../../cmake/Compiler.cmake)
  set(ISTHMUS_RUNTIME_FOLDER "${PROJECT_BINARY_DIR}/runtime")
  set(ISTHMUS_LUA_SOURCE "" CACHE PATH "Lua 5.4's src folder, in place of an installed Lua")
  if(NOT ISTHMUS_LUA_SOURCE)
    find_path(LUA_INCLUDE_DIR lua.h PATH_SUFFIXES lua5.4 REQUIRED)
    find_library(ISTHMUS_LUA_ARCHIVE NAMES liblua5.4.a liblua.a REQUIRED)
    # Debian keeps one of Lua's headers apart.
    find_path(ISTHMUS_LUA_MULTIARCH lua5.4-deb-multiarch.h)
  endif()
else()
  set(ISTHMUS_RUNTIME_FOLDER "${PROJECT_BINARY_DIR}/lib/isthmus/linux-lib")
  add_dependencies(isthmus_cli isthmus_app_runtime)
endif()

function(isthmus_runtime_archive target name)
  set_target_properties(${target} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} ARCHIVE_OUTPUT_DIRECTORY "${ISTHMUS_RUNTIME_FOLDER}")
endfunction()

if(ISTHMUS_LUA_SOURCE)
  file(GLOB lua_sources "${ISTHMUS_LUA_SOURCE}/l*.c")
  list(FILTER lua_sources EXCLUDE REGEX "/(lua|luac|ltests)\\.c$")
  add_library(isthmus_app_lua STATIC ${lua_sources})
  target_compile_options(isthmus_app_lua PRIVATE -w)
  target_compile_definitions(isthmus_app_lua PRIVATE
    $<IF:$<PLATFORM_ID:iOS>,LUA_USE_IOS,LUA_USE_POSIX>)
  isthmus_runtime_archive(isthmus_app_lua lua)
  set(LUA_INCLUDE_DIR "${ISTHMUS_LUA_SOURCE}")
elseif(ISTHMUS_LUA_ARCHIVE)
  configure_file("${ISTHMUS_LUA_ARCHIVE}" "${ISTHMUS_RUNTIME_FOLDER}/lua.a" COPYONLY)
endif()
configure_file(image.h "${ISTHMUS_RUNTIME_FOLDER}/image.h" COPYONLY)

# This one header is all that a target sees of this machine's.
find_file(ISTHMUS_UTF8_CORE utf8/core.h PATHS /usr/include PATH_SUFFIXES utf8cpp
  NO_CMAKE_FIND_ROOT_PATH REQUIRED)
configure_file("${ISTHMUS_UTF8_CORE}" include/utf8/core.h COPYONLY)

add_library(isthmus_app_runtime STATIC
  entries.cpp module.cpp values.cpp ../lua/confinement.cpp ../../src/runtime/pointer_cells.cpp)
target_include_directories(isthmus_app_runtime PRIVATE .. ../../src)
target_include_directories(isthmus_app_runtime SYSTEM PRIVATE
  "${LUA_INCLUDE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}/include"
  "$<$<BOOL:${ISTHMUS_LUA_MULTIARCH}>:${ISTHMUS_LUA_MULTIARCH}>")
target_compile_options(isthmus_app_runtime PRIVATE -fno-exceptions -fno-rtti)
isthmus_runtime_archive(isthmus_app_runtime runtime)
