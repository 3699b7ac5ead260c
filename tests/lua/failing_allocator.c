// Makes a Lua state run out of memory on demand. Load it with `package.loadlib`.
#include <pthread.h>
#include <stddef.h>

// The little of Lua 5.4's API that this needs, which the interpreter exports.
typedef struct lua_State lua_State;
typedef void* (*lua_Alloc)(void* data, void* block, size_t old_size, size_t size);
lua_Alloc lua_getallocf(lua_State* state, void** data);
void lua_setallocf(lua_State* state, lua_Alloc allocate, void* data);
long long luaL_checkinteger(lua_State* state, int index);
void lua_pushboolean(lua_State* state, int truth);
int luaL_ref(lua_State* state, int table);
#define LUA_REGISTRYINDEX (-1001000)

static lua_Alloc original;
static void* original_data;
static long long allowed;

static void* allocate(void* data, void* block, size_t old_size, size_t size) {
  const int grows = size > (block != NULL ? old_size : 0);
  return grows && allowed-- <= 0 ? NULL : original(data, block, old_size, size);
}

/// `fail_after(n)`: every allocation after the next `n` fails, until `recover()`.
int fail_after(lua_State* state) {
  allowed = luaL_checkinteger(state, 1);
  original = lua_getallocf(state, &original_data);
  lua_setallocf(state, allocate, original_data);
  return 0;
}

int recover(lua_State* state) {
  lua_setallocf(state, original, original_data);
  return 0;
}

/// As `fail_after`, and then it raises once the registry is full.
int use_up_references(lua_State* state) {
  fail_after(state);
  for (;;) {
    lua_pushboolean(state, 1);
    luaL_ref(state, LUA_REGISTRYINDEX);
  }
}

// The rest is for Isthmus to call.

typedef int (*Callback)(void);

/// The calls of `call_back` that have not returned.
int unfinished;

int call_back(Callback callback) {
  ++unfinished;
  const int result = callback();
  --unfinished;
  return result;
}

static void* run_thread(void* callback) {
  call_back(*(Callback*)callback);
  return NULL;
}

void call_back_on_thread(Callback callback) {
  pthread_t thread;
  pthread_create(&thread, NULL, run_thread, &callback);
  pthread_join(thread, NULL);
}
