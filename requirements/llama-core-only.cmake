# llama-cpp-python forces llama.cpp's "common" library on, though the binding never loads it.
# It is most of the compile time, and a plain variable set here overrides the forced cache entry.
set(LLAMA_BUILD_COMMON OFF)
