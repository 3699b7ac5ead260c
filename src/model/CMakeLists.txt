isthmus_library(model
  SOURCES scalar.cpp signature.cpp target.cpp type.cpp
  USES isthmus_support)
