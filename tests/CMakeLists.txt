pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
option(HA_FUZZ "Link the fuzzers with libFuzzer (clang only)" OFF)

add_library(same_parse STATIC unit/same_parse.c)
target_include_directories(same_parse PUBLIC ../parse)
target_link_libraries(same_parse PUBLIC ha_parse ha_model PkgConfig::PCRE2)

foreach(name model rules tuned_parser window)
    add_executable(test_${name} unit/test_${name}.c)
    target_link_libraries(test_${name} PRIVATE same_parse PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND test_${name})
endforeach()

# Without libFuzzer they are still compiled, so that they keep up with the source.
foreach(name lines unpack)
    if(HA_FUZZ)
        add_executable(fuzz_${name} fuzz/fuzz_${name}.c)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(fuzz_${name} OBJECT fuzz/fuzz_${name}.c)
    endif()
    target_link_libraries(fuzz_${name} PRIVATE same_parse)
endforeach()

if(NOT HA_PARSER_ONLY)
    add_subdirectory(sim)

    add_executable(read-all bench/read_all.c)
    target_link_libraries(read-all PRIVATE PkgConfig::GLIB OpenMP::OpenMP_C)

    add_executable(test_large_message unit/test_large_message.c ../mpi/team.c)
    target_link_libraries(test_large_message PRIVATE ha_model MPI::MPI_C PkgConfig::CMOCKA)
    add_test(NAME large_message COMMAND ${MPIEXEC_EXECUTABLE} -n 2 --oversubscribe $<TARGET_FILE:test_large_message>)
    set(local_mpi OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
        OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_oob_tcp_if_include=lo ASAN_OPTIONS=detect_leaks=0)
    set_tests_properties(large_message PROPERTIES ENVIRONMENT "${local_mpi}")
endif()
