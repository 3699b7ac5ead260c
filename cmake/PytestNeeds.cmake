# The target `pytest_needs`: the hosts, the command line and the fixtures, but no GoogleTest program.
function(add_pytest_needs folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    get_target_property(excluded ${target} EXCLUDE_FROM_ALL)
    if(type MATCHES "^(SHARED_|MODULE_|EXECUTABLE|UTILITY)" AND NOT excluded
        AND NOT target MATCHES "_test$|^pytest_needs$")
      add_dependencies(pytest_needs ${target})
    endif()
  endforeach()
  get_directory_property(children DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    add_pytest_needs("${child}")
  endforeach()
endfunction()

add_custom_target(pytest_needs)
add_pytest_needs("${PROJECT_SOURCE_DIR}")
