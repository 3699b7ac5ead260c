# What `cmake --install` lays out: a prefix by default, or with `--component`, the Python or the Node
# package. src/readers/locate.cpp finds the parts in each of these layouts.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# Those whose code ends up in our binaries, with licences that have to travel with it.
set(compiled_in libcctz-dev libcli11-dev libexpected-dev libffi-dev libfmt-dev liblua5.4-dev
  libtomlplusplus-dev libutfcpp-dev libxbyak-dev libxxhash-dev rapidjson-dev)

# install_parts(LIBRARIES folder PARTS folder HEADERS folder LICENCES folder [AS install_option...])
# What every host finds at run time, and the headers that a pack is written against.
function(install_parts)
  cmake_parse_arguments(PARSE_ARGV 0 to "" "LIBRARIES;PARTS;HEADERS;LICENCES" "AS")
  install(DIRECTORY libraries/ DESTINATION "${to_LIBRARIES}" ${to_AS} FILES_MATCHING PATTERN *.ffi)
  get_property(packs TARGET shipped_packs PROPERTY ISTHMUS_PACKS)
  foreach(id IN LISTS packs)
    set(folder "${to_LIBRARIES}/${id}")
    install(FILES packs/${id}/pack.toml DESTINATION "${folder}" ${to_AS})
    install(DIRECTORY packs/${id}/src DESTINATION "${folder}" ${to_AS} PATTERN __pycache__ EXCLUDE)
    if(TARGET ${id}_pack)
      install(TARGETS ${id}_pack LIBRARY DESTINATION "${folder}" ${to_AS})
    endif()
  endforeach()
  if(TARGET isthmus_importer)
    install(TARGETS isthmus_importer RUNTIME DESTINATION "${to_PARTS}" ${to_AS})
  endif()
  if(builds_CLI)
    # The runtimes of `isthmus build`, with any that scripts/runtime has added.
    install(DIRECTORY "${PROJECT_BINARY_DIR}/lib/isthmus/" DESTINATION "${to_PARTS}" ${to_AS}
      PATTERN isthmus-importer EXCLUDE)
  endif()
  install(DIRECTORY include/isthmus DESTINATION "${to_HEADERS}" ${to_AS})
  install(FILES LICENSE DESTINATION "${to_LICENCES}" RENAME isthmus ${to_AS})
  foreach(package IN LISTS compiled_in)
    if(EXISTS /usr/share/doc/${package}/copyright)
      file(REAL_PATH /usr/share/doc/${package}/copyright notice)
      install(FILES "${notice}" DESTINATION "${to_LICENCES}" RENAME ${package} ${to_AS})
    endif()
  endforeach()
endfunction()

# A package is one folder, which needs nothing else of Isthmus.
function(install_package host folder)
  set(as COMPONENT ${host} EXCLUDE_FROM_ALL)
  install(TARGETS isthmus_${host} LIBRARY DESTINATION "${folder}" ${as})
  install(DIRECTORY hosts/${host}/isthmus/ DESTINATION "${folder}" ${as}
    PATTERN __pycache__ EXCLUDE PATTERN package.json EXCLUDE)
  if(builds_CLI)
    install(TARGETS isthmus_cli RUNTIME DESTINATION "${folder}" ${as})
  endif()
  install_parts(LIBRARIES "${folder}/libraries" PARTS "${folder}" HEADERS "${folder}/include"
    LICENCES "${folder}/licenses" AS ${as})
  # Few machines have cctz, and it is small. libcurl stays the system's, with its certificates and
  # its security updates; so does libclang, which is fifty times the size of all the rest.
  if(TARGET datetime_pack AND EXISTS "${CCTZ_LIBRARY}.2")
    file(REAL_PATH "${CCTZ_LIBRARY}.2" cctz)
    install(FILES "${cctz}" DESTINATION "${folder}/libraries/datetime" RENAME libcctz.so.2 ${as})
  endif()
endfunction()

function(install_package_descriptions)
  set(folder "${CMAKE_INSTALL_LIBDIR}/cmake/Isthmus")
  set(version_file "${PROJECT_BINARY_DIR}/IsthmusConfigVersion.cmake")
  write_basic_package_version_file("${version_file}" COMPATIBILITY SameMinorVersion)
  install(EXPORT Isthmus NAMESPACE Isthmus:: FILE IsthmusConfig.cmake DESTINATION "${folder}")
  install(FILES "${version_file}" DESTINATION "${folder}")
  if(NOT ISTHMUS_C_API)
    return()
  endif()
  # Relative to the file itself, since `--prefix` comes later and the folder may be moved.
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR
    BASE_DIRECTORY "${CMAKE_INSTALL_FULL_LIBDIR}" OUTPUT_VARIABLE from_libraries_to_headers)
  configure_file(cmake/isthmus.pc.in isthmus.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/isthmus.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

# A library that was found outside the loader's folders is looked for in the same place.
foreach(target isthmus_importer datetime_pack http_pack)
  if(TARGET ${target})
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH $ORIGIN)
  endif()
endforeach()

add_library(isthmus_pack_headers INTERFACE)
target_compile_features(isthmus_pack_headers INTERFACE cxx_std_20)
set_target_properties(isthmus_pack_headers PROPERTIES EXPORT_NAME pack)
install(TARGETS isthmus_pack_headers EXPORT Isthmus INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
if(ISTHMUS_C_API)
  set_target_properties(isthmus_c PROPERTIES EXPORT_NAME isthmus)
  install(TARGETS isthmus_c EXPORT Isthmus INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
endif()
if(builds_CLI)
  set_target_properties(isthmus_cli PROPERTIES EXPORT_NAME cli)
  install(TARGETS isthmus_cli EXPORT Isthmus)
endif()
if(builds_LUA)
  install(TARGETS isthmus_lua LIBRARY DESTINATION lib/lua/5.4)
endif()
install_parts(LIBRARIES share/isthmus PARTS lib/isthmus HEADERS "${CMAKE_INSTALL_INCLUDEDIR}"
  LICENCES share/licenses/isthmus)
install_package_descriptions()

if(builds_PYTHON)
  install_package(python isthmus)
endif()
if(builds_NODE)
  install_package(node .)
endif()
