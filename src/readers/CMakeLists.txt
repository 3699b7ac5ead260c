isthmus_library(readers
  SOURCES
    locate.cpp
    read.cpp
    source.cpp
    ffi/declarations.cpp
    ffi/directives.cpp
    ffi/expressions.cpp
    ffi/lexer.cpp
    ffi/parser.cpp
    ffi/types.cpp
    header/component.cpp
    header/exchange.cpp
    header/import.cpp
    header/options.cpp
    header/shim_library.cpp
    json/agreement.cpp
    json/declarations.cpp
    json/document.cpp
    json/expressions.cpp
    json/implied.cpp
    json/keys.cpp
    json/links.cpp
    json/types.cpp
    json/values.cpp
    osprey/externs.cpp
    osprey/program.cpp
    osprey/scanner.cpp
    pack/keys.cpp
    pack/pack_file.cpp
    pack/version.cpp
    perry/agreement.cpp
    perry/entry_points.cpp
    perry/fields.cpp
    perry/listing.cpp
    perry/methods.cpp
    perry/package.cpp
    perry/platform.cpp
    perry/script.cpp
    perry/script_lexer.cpp
    perry/script_types.cpp
  USES isthmus_link isthmus_model ${CMAKE_DL_LIBS})

# A built program replaces what this file defines, so it stays an object of its own.
set_property(SOURCE read.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
