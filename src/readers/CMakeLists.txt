isthmus_library(readers
  SOURCES
    locate.cpp
    read.cpp
    ffi/declarations.cpp
    ffi/directives.cpp
    ffi/expressions.cpp
    ffi/lexer.cpp
    ffi/parser.cpp
    ffi/types.cpp
  USES isthmus_model ${CMAKE_DL_LIBS})
