# conda env create -f environment.yml && conda activate swaybench
# The pip step compiles llama.cpp, which needs a C++ compiler and takes about 6 minutes on 2 cores.
name: swaybench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - jupyterlab
  - papermill
  - pandas
  - matplotlib-base
  - seaborn-base
  - openai
  - pip
  - pip:
      # Through pip, so that it is built for this CPU: conda-forge's build is several times slower.
      - llama-cpp-python==0.3.38 --config-settings=cmake.define.LLAVA_BUILD=OFF
      - --editable .
