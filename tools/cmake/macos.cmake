# A toolchain file: builds for macOS with Zig's Clang, which comes with Apple's headers. tools/dev sets these:
#   PETAL_PROCESSOR  aarch64 or x86_64
#   PETAL_ZIG        the program zig
#   PETAL_SYSROOT    a conda environment for that system, with the libraries
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES PETAL_PROCESSOR PETAL_ZIG PETAL_SYSROOT)
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 22) # macOS 13
set(CMAKE_SYSTEM_PROCESSOR ${PETAL_PROCESSOR})
set(CMAKE_C_COMPILER ${PETAL_ZIG} cc -target ${PETAL_PROCESSOR}-macos.13.0)
set(CMAKE_C_ARCHIVE_CREATE "${PETAL_ZIG} ar --format=darwin qcs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")
set(CMAKE_INSTALL_NAME_TOOL true)
set(CMAKE_MODULE_LINKER_FLAGS_INIT -shared) # Zig cannot link a bundle. Python loads either.

set(CMAKE_FIND_ROOT_PATH ${PETAL_SYSROOT})
set(CMAKE_SYSTEM_PREFIX_PATH /)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
