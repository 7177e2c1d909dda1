# llama-cpp-python forces llama.cpp's "common" library on, though the binding never loads it.
# It is most of the compile time, and a plain variable set here overrides the forced cache entry.
set(LLAMA_BUILD_COMMON OFF)

# A faster product for bf16 weights, as a module that links to no BLAS and on which nothing depends.
find_package(OpenMP COMPONENTS CXX)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND OpenMP_CXX_FOUND)
    add_library(ggml-scipy MODULE "${CMAKE_CURRENT_LIST_DIR}/ggml-scipy.cpp")
    target_include_directories(ggml-scipy PRIVATE ggml/src)
    target_compile_features(ggml-scipy PRIVATE cxx_std_17)
    target_link_libraries(ggml-scipy PRIVATE ggml-base OpenMP::OpenMP_CXX)
    install(TARGETS ggml-scipy LIBRARY DESTINATION "${SKBUILD_PLATLIB_DIR}/llama_cpp/lib")
endif()
