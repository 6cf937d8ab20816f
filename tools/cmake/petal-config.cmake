# find_package(petal) gives petal::petal, the shared library, and petal::petal_static, which needs LZ4,
# and zstd if it was built with that.
include("${CMAKE_CURRENT_LIST_DIR}/petal-dependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/petal-targets.cmake")
