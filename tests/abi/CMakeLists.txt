add_library(isthmus_sketch STATIC sketch.cpp)
target_include_directories(isthmus_sketch PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(isthmus_sketch PUBLIC isthmus_abi)

isthmus_test(abi SOURCES layout_test.cpp placement_test.cpp USES isthmus_sketch)
