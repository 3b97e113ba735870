cmake_minimum_required(VERSION 3.20)
project(hccl-audit VERSION 0.2.0 LANGUAGES C
    DESCRIPTION "Names the rank that hung an Ascend training job, from its HCCL logs")

option(HA_WERROR "Treat warnings in the source as errors" OFF)
option(HA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(HA_TESTS "Build the simulator and the tests" ON)
option(HA_PARSER_ONLY "Build only the parser and its tests, as for a cross build" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_compile_definitions(_GNU_SOURCE XXH_INLINE_ALL HA_VERSION="${PROJECT_VERSION}")
if(HA_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g -O1)
    add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED)
find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED) # part of glibc, but a library of its own under conda
pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.72)
pkg_check_modules(PCRE2 REQUIRED IMPORTED_TARGET libpcre2-8>=10.34)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)

# A part of the product: strict warnings, the shared headers and its own, and only the libraries that it names.
function(ha_add_part name kind)
    cmake_parse_arguments(PART "" "FOLDER" "SOURCES;USES" ${ARGN})
    add_library(${name} ${kind} ${PART_SOURCES})
    target_include_directories(${name} PUBLIC include PRIVATE ${PART_FOLDER})
    target_compile_options(${name} PRIVATE -Wall -Wextra -Wconversion -Wshadow $<$<BOOL:${HA_WERROR}>:-Werror>)
    target_link_libraries(${name} PUBLIC PkgConfig::GLIB PRIVATE PkgConfig::XXHASH ${PART_USES})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS model/*.c)
ha_add_part(ha_model STATIC SOURCES ${sources})

# The vector loops are compiled once for each instruction set, and chosen at run time.
set(kernel_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND kernel_sets avx2 avx512)
    set(avx2_flags -mavx2 -mbmi -mbmi2 -mlzcnt -mpopcnt)
    set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw)
endif()
file(GLOB_RECURSE sources CONFIGURE_DEPENDS parse/*.c)
file(GLOB kernels CONFIGURE_DEPENDS parse/kernels/*.c)
list(REMOVE_ITEM sources ${kernels})
foreach(set IN LISTS kernel_sets)
    ha_add_part(ha_kernels_${set} OBJECT FOLDER parse SOURCES ${kernels} USES PkgConfig::PCRE2)
    target_compile_definitions(ha_kernels_${set} PRIVATE HA_KERNELS=${set})
    target_compile_options(ha_kernels_${set} PRIVATE ${${set}_flags})
    list(APPEND sources $<TARGET_OBJECTS:ha_kernels_${set}>)
endforeach()
ha_add_part(ha_parse STATIC FOLDER parse SOURCES ${sources}
    USES ha_model PkgConfig::PCRE2 LibArchive::LibArchive ZLIB::ZLIB Iconv::Iconv OpenMP::OpenMP_C)

if(NOT HA_PARSER_ONLY)
    find_package(MPI REQUIRED COMPONENTS C)
    find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
    pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)

    file(GLOB_RECURSE sources CONFIGURE_DEPENDS reduce/*.c)
    ha_add_part(ha_reduce STATIC FOLDER reduce SOURCES ${sources} USES ha_model OpenMP::OpenMP_C)

    file(GLOB sources CONFIGURE_DEPENDS report/*.c)
    foreach(kind html css js)
        file(GLOB inputs CONFIGURE_DEPENDS report/page/*.${kind})
        add_custom_command(OUTPUT page_${kind}.c DEPENDS ${inputs} cmake/embed.cmake VERBATIM
            COMMAND ${CMAKE_COMMAND} -DNAME=ha_page_${kind} "-DINPUTS=${inputs}" -DOUTPUT=page_${kind}.c
                -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
        list(APPEND sources page_${kind}.c)
    endforeach()
    ha_add_part(ha_report STATIC SOURCES ${sources} USES ha_model HDF5::HDF5 PkgConfig::JANSSON)

    file(GLOB sources CONFIGURE_DEPENDS mpi/*.c)
    ha_add_part(ha_program STATIC SOURCES ${sources} USES ha_parse ha_reduce ha_report MPI::MPI_C OpenMP::OpenMP_C)
    add_executable(hccl-audit $<TARGET_OBJECTS:ha_program>)
    target_link_libraries(hccl-audit PRIVATE ha_program)
    include(cmake/install.cmake)
endif()

if(HA_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
