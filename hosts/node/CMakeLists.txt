# Node-API's own symbols come from the program that loads it.
add_library(isthmus_node MODULE
  async_call.cpp
  buffers.cpp
  bulk.cpp
  collector.cpp
  copying.cpp
  descriptions.cpp
  fast.cpp
  host.cpp
  in_place.cpp
  mailbox.cpp
  marshaller.cpp
  module.cpp
  objects.cpp
  packs.cpp
  pool.cpp
  runtime.cpp
  text.cpp
  value_functions.cpp
  visitors.cpp)
target_include_directories(isthmus_node PRIVATE "${PROJECT_SOURCE_DIR}/hosts")
target_include_directories(isthmus_node SYSTEM PRIVATE "${ISTHMUS_NODE_HEADERS}")
target_compile_definitions(isthmus_node PRIVATE NAPI_VERSION=8)
# Pairs of words that are copied as one vector stall on the stores that have just written them.
target_compile_options(isthmus_node PRIVATE -fno-tree-slp-vectorize)
# V8 has no type information for the sanitizer to check its `shared_ptr`s against.
if(ISTHMUS_SANITIZE)
  target_compile_options(isthmus_node PRIVATE -fno-sanitize=vptr)
endif()
target_link_libraries(isthmus_node PRIVATE isthmus_marshal isthmus_readers)
isthmus_extension(isthmus_node node/isthmus isthmus)
set_target_properties(isthmus_node PROPERTIES SUFFIX .node)

file(GLOB package_files CONFIGURE_DEPENDS isthmus/*)
isthmus_copy(node/isthmus ${package_files})
isthmus_copy(node/isthmus/libraries ${ready_made_libraries})
