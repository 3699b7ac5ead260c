# This one also runs under qemu, from tests/signatures/run.
isthmus_test(backends SOURCES calls_test.cpp process_test.cpp USES isthmus_backends isthmus_sketch)
target_compile_options(backends_test PRIVATE -fno-omit-frame-pointer -Wno-psabi)

add_library(backends_module MODULE module.cpp)
target_link_libraries(backends_module PRIVATE isthmus_backends isthmus_sketch)

isthmus_test(restricted_memory
  SOURCES restricted_memory_test.cpp
  USES isthmus_backends isthmus_sketch ${CMAKE_DL_LIBS})
target_compile_definitions(restricted_memory_test PRIVATE
  MODULE_PATH="$<TARGET_FILE:backends_module>")
add_dependencies(restricted_memory_test backends_module)

# Listed here so that the linter sees it.
add_subdirectory("${PROJECT_SOURCE_DIR}/bench/c" bench EXCLUDE_FROM_ALL)
