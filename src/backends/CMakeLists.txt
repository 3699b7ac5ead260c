isthmus_library(backends
  SOURCES
    backend.cpp lock.cpp pages.cpp sharing.cpp stubs.cpp trampolines.cpp
    jit/aarch64.cpp jit/generate.cpp jit/jit.cpp
  USES isthmus_abi Threads::Threads)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  find_path(XBYAK_INCLUDE_DIR xbyak/xbyak.h REQUIRED)
  target_include_directories(isthmus_backends SYSTEM PRIVATE "${XBYAK_INCLUDE_DIR}")
  target_sources(isthmus_backends PRIVATE jit/x86_64.cpp)
endif()
