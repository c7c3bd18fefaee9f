cmake_minimum_required(VERSION 3.16)
project(listen C)

set(MODEL ../../../../host_twin/binding/siren.sdm CACHE STRING "The model file to embed")

add_subdirectory(../.. detector)
add_executable(listen listen.c)
target_link_libraries(listen PRIVATE siren_detector)
siren_embed_model(listen "${MODEL}")
