add_executable(hccl-sim
    chatter.c
    ending.c
    faults.c
    job.c
    lines_exec.c
    lines_link.c
    lines_operator.c
    lines_startup.c
    main.c
    options.c
    play.c
    presets.c
    process_log.c
    program.c
    store.c
    truth.c)
target_link_libraries(hccl-sim PRIVATE PkgConfig::GLIB PkgConfig::JANSSON LibArchive::LibArchive)
