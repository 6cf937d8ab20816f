# Every test here runs real NATS servers on loopback.
add_library(replica_cluster STATIC cluster.c)
target_include_directories(replica_cluster PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_include_directories(replica_cluster SYSTEM PUBLIC ${NATS_INCLUDE_DIR})
target_compile_definitions(replica_cluster PRIVATE NATS_SERVER="${NATS_SERVER}" REPLICA_PROXY="$<TARGET_FILE:replica_proxy>")
add_executable(replica_proxy proxy.c)
add_dependencies(replica_cluster replica_proxy)
target_link_libraries(replica_cluster PUBLIC petal::nats)

add_library(replica_fixture STATIC fixture.c $<TARGET_OBJECTS:petal_replica_objects>)
target_link_libraries(replica_fixture PUBLIC replica_cluster petal_testing)
target_compile_definitions(replica_fixture INTERFACE
    REPLICA_WORKER="$<TARGET_FILE:replica_worker>" REPLICA_CRASHER="$<TARGET_FILE:replica_crasher>")

# The linker diverts these functions: see wrap.h.
function(replica_wrap target)
    list(TRANSFORM ARGN PREPEND "LINKER:--wrap=" OUTPUT_VARIABLE options)
    target_link_options(${target} PRIVATE ${options})
endfunction()

# Programs for the tests to kill.
foreach(name worker crasher)
    add_executable(replica_${name} ${name}.c)
    target_include_directories(replica_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
    target_include_directories(replica_${name} SYSTEM PRIVATE ${NATS_INCLUDE_DIR})
    target_link_libraries(replica_${name} PRIVATE petal_replica_static petal::nats Threads::Threads)
endforeach()
replica_wrap(replica_worker clock_gettime petal_apply)
replica_wrap(replica_crasher rename unlink rmdir fsync natsConnection_RequestMsg js_PurgeStream)

foreach(name checkpoint connect failover fault limits publish quorum stop write)
    petal_add_test(replica ${name}_test.c)
    target_link_libraries(replica_${name}_test PRIVATE replica_fixture)
endforeach()
target_sources(replica_fault_test PRIVATE power.c)
replica_wrap(replica_fault_test fsync fdatasync malloc calloc realloc strdup posix_memalign)
replica_wrap(replica_publish_test natsConnection_PublishMsg natsConnection_RequestMsg js_PurgeStream petal_apply)
add_dependencies(replica_checkpoint_test replica_crasher)
add_dependencies(replica_failover_test replica_worker)
set_tests_properties(replica/failover replica/quorum PROPERTIES COST 50) # They wait for elections, so start them first.

include(command.cmake OPTIONAL)
include(page.cmake)

if(PETAL_PLAIN_OBJECTS AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    add_test(NAME replica/abi COMMAND ${PROJECT_SOURCE_DIR}/tests/compat/check-abi ${CMAKE_C_COMPILER}
        $<TARGET_FILE:petal_replica_shared> $<TARGET_FILE:petal_replica_static> petal-replica)
endif()
