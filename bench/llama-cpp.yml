# llama.cpp's own benchmark, to time the generator against.
name: llama-cpp
channels:
  - conda-forge
  - nodefaults
dependencies:
  - llama.cpp=*=cpu*
