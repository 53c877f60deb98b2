# The CMake toolchain file for the portable machine, written by "pnacl env".
# The lines above set PNACL_TOOLS and PNACL_ARCH.

list(APPEND CMAKE_MODULE_PATH "${PNACL_TOOLS}")
set(CMAKE_SYSTEM_NAME PNaCl)
set(CMAKE_SYSTEM_VERSION 1)
set(CMAKE_SYSTEM_PROCESSOR le32)

set(CMAKE_C_COMPILER "${PNACL_TOOLS}/pnacl-clang")
set(CMAKE_CXX_COMPILER "${PNACL_TOOLS}/pnacl-clang++")
set(CMAKE_ASM_COMPILER "${PNACL_TOOLS}/pnacl-clang")
set(CMAKE_AR "${PNACL_TOOLS}/pnacl-ar" CACHE FILEPATH "")
set(CMAKE_RANLIB "${PNACL_TOOLS}/pnacl-ranlib" CACHE FILEPATH "")
set(CMAKE_NM "${PNACL_TOOLS}/pnacl-nm" CACHE FILEPATH "")
set(CMAKE_STRIP "${PNACL_TOOLS}/pnacl-strip" CACHE FILEPATH "")
set(CMAKE_LINKER "${PNACL_TOOLS}/pnacl-ld" CACHE FILEPATH "")
foreach(language C CXX)
  set(CMAKE_${language}_COMPILER_AR "${CMAKE_AR}" CACHE FILEPATH "")
  set(CMAKE_${language}_COMPILER_RANLIB "${CMAKE_RANLIB}" CACHE FILEPATH "")
endforeach()

# A probe needs neither optimization nor, unless it runs, translation.
get_property(pnacl_in_probe GLOBAL PROPERTY IN_TRY_COMPILE)
if(pnacl_in_probe)
  add_link_options(-Wl,--lto-O0)
elseif(PNACL_ARCH)
  add_link_options(--arch=${PNACL_ARCH})
endif()

# Tests and generators run in the sandbox, with the project's two folders, /tmp and the environment.
if(NOT CMAKE_CROSSCOMPILING_EMULATOR)
  set(CMAKE_CROSSCOMPILING_EMULATOR "${PNACL_TOOLS}/pnacl" run
    --dir "${CMAKE_BINARY_DIR}" --dir "${CMAKE_SOURCE_DIR}" --dir /tmp --env=*)
endif()
