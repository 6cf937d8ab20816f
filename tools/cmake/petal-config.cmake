# find_package(petal) gives petal::petal, the shared library, and petal::petal_static, which needs LZ4,
# and zstd if it was built with that.
#
# Where libpetal-replica is installed it also gives petal::replica, and petal::replica_static, which needs the NATS
# client. find_package(petal COMPONENTS replica) insists on them.
include("${CMAKE_CURRENT_LIST_DIR}/petal-dependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/petal-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/petal-replica-targets.cmake" OPTIONAL RESULT_VARIABLE petal_replica_FOUND)

foreach(petal_component ${petal_FIND_COMPONENTS})
    if(petal_FIND_REQUIRED_${petal_component} AND NOT petal_${petal_component}_FOUND)
        set(petal_FOUND FALSE)
        string(CONCAT petal_NOT_FOUND_MESSAGE "This Petal has no component \"${petal_component}\". "
            "The only one is \"replica\", which is built where the NATS client is installed.")
    endif()
endforeach()
