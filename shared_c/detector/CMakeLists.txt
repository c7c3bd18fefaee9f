# The detector alone: an ESP-IDF component, or the plain CMake target `siren_detector`.
set(siren_sources
    analyse.c bands.c crc.c decide.c detector.c floor.c gate.c level.c model.c net.c pitch.c
    self_test.c settings.c spectrum.c sweep.c tables.c watch.c)

if(ESP_PLATFORM)
    idf_component_register(SRCS ${siren_sources} INCLUDE_DIRS include)
    set(siren_target ${COMPONENT_LIB})
else()
    cmake_minimum_required(VERSION 3.16)
    project(siren_detector C)
    include(${CMAKE_CURRENT_LIST_DIR}/project_include.cmake)
    add_library(siren_detector STATIC ${siren_sources})
    target_include_directories(siren_detector PUBLIC include)
    target_compile_features(siren_detector PUBLIC c_std_99)
    set(siren_target siren_detector)
endif()

if(MSVC)
    target_compile_options(${siren_target} PUBLIC /fp:precise)
else()
    # GCC fuses a * b + c unless told not to, and that changes the bits. The budget assumes -O2.
    target_compile_options(${siren_target} PUBLIC -ffp-contract=off PRIVATE -O2 -fno-fast-math)
endif()
