# The CMake toolchain file for the portable machine, written by "pnacl env".

set(PNACL_TOOLS "${CMAKE_CURRENT_LIST_DIR}")
set(PNACL_ARCH {{cmake .Arch}})
set(PNACL_PREFIX {{cmake .Prefix}})

list(APPEND CMAKE_MODULE_PATH "${PNACL_TOOLS}")
set(CMAKE_SYSTEM_NAME PNaCl)
set(CMAKE_SYSTEM_VERSION 1)
set(CMAKE_SYSTEM_PROCESSOR le32)

set(CMAKE_C_COMPILER "${PNACL_TOOLS}/pnacl-clang")
set(CMAKE_CXX_COMPILER "${PNACL_TOOLS}/pnacl-clang++")
set(CMAKE_ASM_COMPILER "${PNACL_TOOLS}/pnacl-clang")
set(CMAKE_CXX_COMPILER_CLANG_SCAN_DEPS "${PNACL_TOOLS}/pnacl-clang-scan-deps" CACHE FILEPATH "")
set(CMAKE_AR "${PNACL_TOOLS}/pnacl-ar" CACHE FILEPATH "")
set(CMAKE_RANLIB "${PNACL_TOOLS}/pnacl-ranlib" CACHE FILEPATH "")
set(CMAKE_NM "${PNACL_TOOLS}/pnacl-nm" CACHE FILEPATH "")
set(CMAKE_STRIP "${PNACL_TOOLS}/pnacl-strip" CACHE FILEPATH "")
set(CMAKE_LINKER "${PNACL_TOOLS}/pnacl-ld" CACHE FILEPATH "")
foreach(language C CXX)
  set(CMAKE_${language}_COMPILER_AR "${CMAKE_AR}" CACHE FILEPATH "")
  set(CMAKE_${language}_COMPILER_RANLIB "${CMAKE_RANLIB}" CACHE FILEPATH "")
endforeach()

set(CMAKE_INSTALL_PREFIX "${PNACL_PREFIX}" CACHE PATH "Where ports are installed")

# The host's programs are found, but not the native libraries and packages that lie beside them.
set(CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH FALSE)
set(CMAKE_FIND_USE_PACKAGE_REGISTRY FALSE)
file(TO_CMAKE_PATH "$ENV{PATH}" CMAKE_SYSTEM_PROGRAM_PATH)
set(ENV{PKG_CONFIG_LIBDIR} "${PNACL_PREFIX}/lib/pkgconfig:${PNACL_PREFIX}/share/pkgconfig")
set(PKG_CONFIG_ARGN --static CACHE STRING "Arguments for pkg-config")

# Tests and generators run in the sandbox, with the project's two folders, /tmp and the environment.
set(pnacl_launch "${PNACL_TOOLS}/pnacl" launch --dir "${CMAKE_BINARY_DIR}" --dir "${CMAKE_SOURCE_DIR}" --dir /tmp --)
if(NOT CMAKE_CROSSCOMPILING_EMULATOR)
  set(CMAKE_CROSSCOMPILING_EMULATOR ${pnacl_launch})
endif()

get_property(pnacl_in_probe GLOBAL PROPERTY IN_TRY_COMPILE)
if(pnacl_in_probe)
  # A probe needs neither optimization nor, unless it runs, translation.
  add_link_options(-Wl,--lto-O0)
elseif(PNACL_ARCH)
  add_link_options(--arch=${PNACL_ARCH})
else()
  # A program that is started by its path looks for this file in the folders above it.
  add_link_options(-Wl,--launcher)
  string(REPLACE "'" "'\\''" pnacl_launch "${pnacl_launch}")
  string(REPLACE ";" "' '" pnacl_launch "${pnacl_launch}")
  file(WRITE "${CMAKE_BINARY_DIR}/pnacl-launch.sh" "exec '${pnacl_launch}' \"$0\" \"$@\"\n")
endif()
