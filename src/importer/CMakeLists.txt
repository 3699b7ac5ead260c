# The header importer: a program of its own, so that nothing else needs libclang or ends with it.
file(GLOB llvm_roots /usr/lib/llvm-*)
list(SORT llvm_roots COMPARE NATURAL ORDER DESCENDING)
list(TRANSFORM CMAKE_PREFIX_PATH APPEND /lib/llvm-19 OUTPUT_VARIABLE unpacked_roots)
set(roots ${unpacked_roots} $ENV{CMAKE_PREFIX_PATH}/lib/llvm-19 /usr/lib/llvm-19 ${llvm_roots})
find_path(ISTHMUS_LIBCLANG_HEADERS clang-c/Index.h HINTS ${roots} PATH_SUFFIXES include)
find_library(ISTHMUS_LIBCLANG clang HINTS "${ISTHMUS_LIBCLANG_HEADERS}/../lib")
if(NOT ISTHMUS_IMPORTER OR NOT ISTHMUS_LIBCLANG_HEADERS OR NOT ISTHMUS_LIBCLANG)
  set(cause ISTHMUS_IMPORTER_IS_OFF)
  if(ISTHMUS_IMPORTER)
    message(NOTICE "Building without the header importer, which needs libclang-19-dev.")
    set(cause ISTHMUS_LIBCLANG_IS_ABSENT)
  endif()
  set_property(SOURCE ../readers/header/component.cpp DIRECTORY ../readers
    APPEND PROPERTY COMPILE_DEFINITIONS ${cause})
  return()
endif()

add_executable(isthmus_importer
  ../readers/header/exchange.cpp
  attributes.cpp
  clang.cpp
  comments.cpp
  functions.cpp
  importer.cpp
  layouts.cpp
  listing.cpp
  macros.cpp
  main.cpp
  names.cpp
  shims.cpp
  sources.cpp
  types.cpp)
target_include_directories(isthmus_importer SYSTEM PRIVATE "${ISTHMUS_LIBCLANG_HEADERS}")
# libclang does not find its own <stddef.h> and <stdint.h> for every target.
file(GLOB clang_resources "${ISTHMUS_LIBCLANG_HEADERS}/../lib/clang/*/include")
list(POP_BACK clang_resources clang_headers)
cmake_path(SET clang_headers NORMALIZE "${clang_headers}")
target_compile_definitions(isthmus_importer PRIVATE ISTHMUS_CLANG_HEADERS="${clang_headers}")
target_link_libraries(isthmus_importer PRIVATE isthmus_model "${ISTHMUS_LIBCLANG}")
set_target_properties(isthmus_importer PROPERTIES
  OUTPUT_NAME isthmus-importer RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/isthmus")

# The Python and Node packages each carry a copy.
foreach(package python/isthmus node/isthmus)
  add_custom_command(TARGET isthmus_importer POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_FILE:isthmus_importer>
      "${PROJECT_BINARY_DIR}/${package}/isthmus-importer"
    BYPRODUCTS "${PROJECT_BINARY_DIR}/${package}/isthmus-importer" VERBATIM)
endforeach()
