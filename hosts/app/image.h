// What `isthmus build` generates for an app library, as C, and the runtime that it calls.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Goes up whenever this file changes, since a runtime may be older than the command line.
enum { isthmus_image_format = 3 };
enum { isthmus_image_most_parameters = 127 };

enum IsthmusKind {
  isthmus_image_integer,
  isthmus_image_u64,  ///< A Lua integer stands for its bits.
  isthmus_image_boolean,
  isthmus_image_f64,
  isthmus_image_f32,
  isthmus_image_pointer,
  isthmus_image_text,
  isthmus_image_unit
};

/// The generated C converts between this and each declared type.
union IsthmusValue {
  int64_t integer;
  double real;
  void* pointer;
  const char* text;
};

/// A parameter or a result. Its messages are the engine's; in them, `\1` stands for what came.
struct IsthmusSlot {
  enum IsthmusKind kind;
  bool nullable;
  int64_t lowest;
  int64_t highest;
  const char* place;
  const char* mismatch;
  const char* out_of_range;
  const char* unexpected_null;
};

struct IsthmusFunction {
  const char* name;
  const char* wrong_count;  ///< A message, less the number that came.
  int count;
  const struct IsthmusSlot* slots;  ///< The result's, and then each parameter's. So are `values`.
  void (*call)(union IsthmusValue* values);  ///< Of an extern.
  /// Of an export: its places in Lua's registry, and on the stack while no other export runs.
  int reference;
  int place;
};

struct IsthmusConstant {
  const char* name;
  const char* enumeration;  ///< That it is also a member of, if any.
  enum IsthmusKind kind;
  union IsthmusValue value;
  size_t size;  ///< Of text.
};

struct IsthmusFile {
  const char* name;
  const struct IsthmusFunction* externs;
  const struct IsthmusConstant* constants;
};

struct IsthmusBytes {
  const char* data;
  size_t size;
};

struct IsthmusModule {
  const char* name;
  struct IsthmusBytes chunk;  ///< Compiled.
};

/// Each list ends with an entry of zeros.
struct IsthmusImage {
  const char* prefix;
  struct IsthmusBytes script;  ///< Compiled.
  const struct IsthmusModule* modules;
  const struct IsthmusFile* files;
  struct IsthmusFunction* exports;
  bool sandbox;
};

// Each library has a private copy of the runtime, which serves that one image.
int32_t isthmus_image_main(const struct IsthmusImage* image);
const char* isthmus_image_last_error(void);

// An export is `begin`, a push for each argument, and `finish`. If a step gives null or false, the
// call has failed and is over.
struct lua_State;
struct lua_State* isthmus_image_begin(const struct IsthmusFunction* function);
void lua_pushinteger(struct lua_State* state, long long value);
void lua_pushnumber(struct lua_State* state, double value);
void lua_pushboolean(struct lua_State* state, int value);
void isthmus_image_push_pointer(struct lua_State* state, void* value);
/// `index` is the parameter's, from 1.
bool isthmus_image_push_text(struct lua_State* state, const char* value,
                             const struct IsthmusFunction* function, int index);
/// By the result's kind. After a failure the result is zero.
extern union IsthmusValue (*const isthmus_image_finish[])(struct lua_State* state,
                                                          const struct IsthmusFunction* function);

#ifdef __cplusplus
}
#endif
