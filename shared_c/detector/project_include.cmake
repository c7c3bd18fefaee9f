# siren_embed_model(<target> <model file>) lets the target's sources include "siren_model.h".
# It works while configuring, because PlatformIO runs no custom build commands.
set(SIREN_EMBED_SCRIPT ${CMAKE_CURRENT_LIST_DIR}/embed_model.py CACHE INTERNAL "")

function(siren_embed_model target model)
    if(ESP_PLATFORM)
        idf_build_get_property(Python3_EXECUTABLE PYTHON)
    else()
        find_package(Python3 REQUIRED COMPONENTS Interpreter)
    endif()
    get_filename_component(model "${model}" ABSOLUTE)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_model")
    file(MAKE_DIRECTORY "${folder}")
    execute_process(
        COMMAND "${Python3_EXECUTABLE}" "${SIREN_EMBED_SCRIPT}" "${model}" "${folder}/siren_model.h"
        RESULT_VARIABLE failed)
    if(failed)
        message(FATAL_ERROR "Cannot embed ${model}")
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${model}")
    target_include_directories(${target} PRIVATE "${folder}")
endfunction()
