# Everything that building and running hccl-audit needs, without root. See docs/install.md.
name: hccl-audit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cmake >=3.20
  - make
  - pkg-config
  - openmpi
  - hdf5 >=1.10.7 nompi*
  - glib >=2.72
  - pcre2 >=10.34
  - xxhash >=0.8
  - libarchive
  - zlib
  - jansson >=2.13
