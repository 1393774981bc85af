# polyhex_add_kernel(<name> SOURCE <file.mlir or file.c> [TARGET <target>] [THREADS <n>] [FAST_MATH] [SCRATCH]
#                    [OPTIONS <flag of polyhex compile>...])
#
# Makes the static library <name>. For MLIR, what links it can include "<name>.h". C has its own headers.
function(polyhex_add_kernel name)
  cmake_parse_arguments(PARSE_ARGV 1 kernel "FAST_MATH;SCRATCH" "SOURCE;TARGET;THREADS" "OPTIONS")
  if(NOT kernel_SOURCE OR DEFINED kernel_UNPARSED_ARGUMENTS OR DEFINED kernel_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "usage: polyhex_add_kernel(<name> SOURCE <file.mlir or file.c> [TARGET <target>] "
                        "[THREADS <n>] [FAST_MATH] [SCRATCH] [OPTIONS <flag>...])")
  endif()

  set(flags ${kernel_OPTIONS})
  if(DEFINED kernel_TARGET)
    list(APPEND flags --target ${kernel_TARGET})
  endif()
  if(DEFINED kernel_THREADS)
    list(APPEND flags --threads ${kernel_THREADS})
  endif()
  if(kernel_FAST_MATH)
    list(APPEND flags --fast-math)
  endif()
  if(kernel_SCRATCH)
    list(APPEND flags --scratch)
  endif()

  get_filename_component(source "${kernel_SOURCE}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.polyhex")
  set(object "${folder}/${name}.o")
  if(source MATCHES "\\.c$")
    set(header "")
    set(depfile "${folder}/${name}.d")
    list(APPEND flags --depfile "${depfile}")
    set(dependencies DEPFILE "${depfile}")
  else()
    set(header "${folder}/${name}.h")
    list(APPEND flags --header "${header}")
    set(dependencies "")
  endif()
  add_custom_command(
    OUTPUT "${object}" ${header}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND Polyhex::polyhex compile "${source}" -o "${object}" ${flags}
    DEPENDS "${source}" "$<TARGET_FILE:Polyhex::polyhex>"
    ${dependencies}
    COMMENT "Compiling kernel ${name}"
    VERBATIM)

  add_library(${name} STATIC "${object}" ${header})
  if(CMAKE_C_COMPILER_LOADED)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
  else()
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  endif()
  target_include_directories(${name} INTERFACE "${folder}")
  if(NOT kernel_TARGET MATCHES "^hexagon")
    target_link_libraries(${name} INTERFACE m)
  endif()
  if(DEFINED kernel_THREADS AND NOT kernel_THREADS EQUAL 1 AND NOT kernel_TARGET MATCHES "^hexagon")
    # The code calls LLVM's OpenMP runtime, whichever compiler the project uses.
    find_library(Polyhex_OPENMP omp HINTS "${Polyhex_LLVM_PREFIX}/lib" REQUIRED)
    target_link_libraries(${name} INTERFACE "${Polyhex_OPENMP}")
  endif()
endfunction()
