# gridloom_embed_kernels(<target> FILES <file>... [NAME <name>] [BASE_DIR <folder>] [NAMESPACE <namespace>])
#
# Compiles the files into the target, which can then include "<name>.hpp" and call
#   gridloom::Program::load(<name>(), "saxpy.cl")
# NAME defaults to embedded_kernels. A file goes by its path from BASE_DIR, which defaults to the current source folder.
function(gridloom_embed_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;BASE_DIR;NAMESPACE" "FILES")
  set(files ${arg_UNPARSED_ARGUMENTS} ${arg_FILES})
  if(NOT files)
    message(FATAL_ERROR "gridloom_embed_kernels(${target}): no files given")
  endif()
  if(NOT arg_NAME)
    set(arg_NAME embedded_kernels)
  endif()
  if(NOT arg_NAME MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "gridloom_embed_kernels(${target}): NAME must be a C++ identifier, not '${arg_NAME}'")
  endif()
  get_filename_component(base "${arg_BASE_DIR}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
  if(NOT arg_BASE_DIR)
    set(base "${CMAKE_CURRENT_SOURCE_DIR}")
  endif()
  set(paths)
  foreach(file IN LISTS files)
    get_filename_component(path "${file}" ABSOLUTE)
    list(APPEND paths "${path}")
  endforeach()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_embedded")
  set(qualified ${arg_NAME})
  set(declaration "gridloom::EmbeddedFiles ${arg_NAME}();")
  if(arg_NAMESPACE)
    set(qualified ${arg_NAMESPACE}::${arg_NAME})
    set(declaration "namespace ${arg_NAMESPACE} {\n${declaration}\n}")
  endif()
  file(CONFIGURE OUTPUT "${folder}/${arg_NAME}.hpp" @ONLY CONTENT
       "// Made by gridloom_embed_kernels().\n#pragma once\n#include <gridloom/build_options.hpp>\n@declaration@\n")

  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/write_embedded.cmake")
  add_custom_command(
    OUTPUT "${folder}/${arg_NAME}.cpp"
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${paths}" "-DBASE=${base}" "-DNAME=${arg_NAME}" "-DFUNCTION=${qualified}"
            "-DOUTPUT=${folder}/${arg_NAME}.cpp" -P "${script}"
    DEPENDS ${paths} "${script}"
    COMMENT "Embedding ${arg_NAME} in ${target}"
    VERBATIM)
  target_sources(${target} PRIVATE "${folder}/${arg_NAME}.cpp")
  set_source_files_properties("${folder}/${arg_NAME}.cpp" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
