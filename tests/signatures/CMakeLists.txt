# Not a ctest: it needs other compilers and an emulator, which `run` brings together.
add_executable(signature_trials
  c_source.cpp compilers.cpp draw.cpp main.cpp shrink.cpp strays.cpp trial.cpp)
target_link_libraries(signature_trials PRIVATE isthmus_backends isthmus_sketch ${CMAKE_DL_LIBS})
