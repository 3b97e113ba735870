if(NOT HA_PARSER_ONLY)
    add_subdirectory(sim)
endif()
