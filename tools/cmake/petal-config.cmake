# find_package(petal) gives petal::petal, the shared library, and petal::petal_static, which needs LZ4.
include("${CMAKE_CURRENT_LIST_DIR}/petal-dependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/petal-targets.cmake")
