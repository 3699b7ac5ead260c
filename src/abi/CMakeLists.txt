isthmus_library(abi
  SOURCES aarch64.cpp describe.cpp placement.cpp system_v.cpp win64.cpp
  USES isthmus_model)
