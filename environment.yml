# What `make` installs for the build, the private server and the tests.
name: grounded
channels:
  - conda-forge
  - nodefaults
dependencies:
  - postgresql=18
  - pgvector=0.8
  # Without the build string, the solver picks the CUDA build.
  - onnxruntime-cpp=1.24.*=*cpu*
  - libclang=22
  - cmake
  - ruff
  - mypy
  - unzip
