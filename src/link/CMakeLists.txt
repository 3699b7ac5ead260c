isthmus_library(link
  SOURCES library_file.cpp linker.cpp linker_script.cpp loader_folders.cpp search.cpp symbols.cpp
  USES isthmus_model ${CMAKE_DL_LIBS})
