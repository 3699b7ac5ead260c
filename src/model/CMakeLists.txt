isthmus_library(model
  SOURCES layout.cpp scalar.cpp signature.cpp target.cpp type.cpp
  USES isthmus_support)
