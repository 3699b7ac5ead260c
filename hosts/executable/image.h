// What `isthmus build` generates for an executable, as C, and the runtime reads.
#pragma once

#include <stdbool.h>
#include <stddef.h>

/// A compiler that guards indirect branches marks the program as having a pad at each target. So
/// the generated code, which the JIT runs from unguarded pages, needs one here.
#if defined(__ARM_FEATURE_BTI_DEFAULT)
#define ISTHMUS_LANDING_PAD "hint #34\n"  // bti c
#elif defined(__CET__)
#define ISTHMUS_LANDING_PAD "endbr64\n"
#else
#define ISTHMUS_LANDING_PAD ""
#endif

struct IsthmusBytes {
  const char* data;
  size_t size;
};

struct IsthmusModule {
  const char* name;
  struct IsthmusBytes chunk;  ///< Compiled.
};

struct IsthmusFile {
  const char* name;
  struct IsthmusBytes manifest;  ///< JSON.
};

struct IsthmusCode {
  struct IsthmusBytes shape;
  const void* entry;
};

struct IsthmusSymbol {
  const char* name;
  void* address;
  void* (*locate)(void);  ///< In place of the address, for a thread-local variable.
};

/// Each list ends with an entry of zeros.
struct IsthmusImage {
  struct IsthmusBytes script;  ///< Compiled.
  const struct IsthmusModule* modules;
  const struct IsthmusFile* files;
  const struct IsthmusCode* thunks;
  const struct IsthmusCode* callbacks;
  const struct IsthmusSymbol* symbols;  ///< Sorted by name.
  size_t symbol_count;
  bool no_ffi;
  bool sandbox;
  bool allows_only_files;
};

#ifdef __cplusplus
extern "C" const IsthmusImage isthmus_image;
#endif
