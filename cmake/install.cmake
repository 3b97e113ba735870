# cmake --install, and cpack for a .deb.
include(GNUInstallDirs)

# An MPI or HDF5 from a module or a conda environment is not on the loader's path.
set_target_properties(hccl-audit PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS hccl-audit)
install(FILES packaging/hccl-audit.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/hccl-audit.bash RENAME hccl-audit
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(PROGRAMS jobs/audit.sbatch jobs/nightly.sbatch jobs/audit-on-failure.sh jobs/with-logs.sh
    DESTINATION ${CMAKE_INSTALL_DATADIR}/hccl-audit/jobs)
install(FILES jobs/common.sh DESTINATION ${CMAKE_INSTALL_DATADIR}/hccl-audit/jobs)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "hccl-audit maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Reads the CANN logs of a distributed training job, alone or under MPI, and
reports the rank at the root of a hang with the cause and the evidence.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "slurm-client, hdf5-tools")
include(CPack)
