# Installs or packages what Cargo has built. `./x package` runs this.
#
#   cmake -S cmake -B target/install && cmake --install target/install --prefix ~/.local
cmake_minimum_required(VERSION 3.20)

cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH root)
file(STRINGS "${root}/Cargo.toml" version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(polyhex VERSION ${version} LANGUAGES NONE
        DESCRIPTION "compiler from plain loops in MLIR to vector code for Hexagon HVX and CPUs")

set(POLYHEX_BUILT "${root}/target/release" CACHE PATH "The folder that holds Cargo's output")
set(POLYHEX_LLVM "/usr/lib/llvm-22" CACHE PATH "The LLVM that polyhex was built against")
if(NOT EXISTS "${POLYHEX_BUILT}/libpolyhex.so")
  message(FATAL_ERROR "${POLYHEX_BUILT} holds no libpolyhex.so: run ./x build")
endif()

include(CMakePackageConfigHelpers)
configure_package_config_file(PolyhexConfig.cmake.in PolyhexConfig.cmake
                              INSTALL_DESTINATION lib/cmake/Polyhex)
write_basic_package_version_file(PolyhexConfigVersion.cmake COMPATIBILITY SameMinorVersion
                                 ARCH_INDEPENDENT)

foreach(tool polyhex polyhex-opt polyhex-lsp-server)
  install(PROGRAMS "${POLYHEX_BUILT}/${tool}" DESTINATION bin)
endforeach()
install(FILES "${POLYHEX_BUILT}/libpolyhex.so" DESTINATION lib)
install(FILES "${root}/compiler/include/polyhex.h" DESTINATION include)
install(FILES PolyhexAddKernel.cmake "${PROJECT_BINARY_DIR}/PolyhexConfig.cmake"
              "${PROJECT_BINARY_DIR}/PolyhexConfigVersion.cmake" DESTINATION lib/cmake/Polyhex)
install(FILES "${root}/LICENSE" DESTINATION share/doc/polyhex RENAME copyright)
install(FILES "${root}/README.md" DESTINATION share/doc/polyhex OPTIONAL)
install(DIRECTORY "${root}/docs" "${root}/examples" DESTINATION share/doc/polyhex
        PATTERN target EXCLUDE PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The polyhex project" CACHE STRING "The package's maintainer")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "The polyhex command, polyhex-opt, a language server, the C API and mlir-opt\nplugin, and CMake files.")
# dpkg-shlibdeps finds the libraries. The rest are what `polyhex run` starts or links, and the
# headers and archives of the C API.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${POLYHEX_LLVM}/lib")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, lld-22, qemu-user, libomp-22-dev, libmlir-22-dev, llvm-22-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libc6-dev-arm64-cross, libgcc-12-dev-arm64-cross")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, mlir-22-tools")
include(CPack)
