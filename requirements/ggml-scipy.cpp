// A ggml backend that multiplies bf16 weights by the sgemm that swaybench finds in SciPy at run time.
// ggml's own BLAS backend widens a whole matrix first, and leaves OpenBLAS's threads to compete with ggml's.
#include <algorithm>
#include <cstring>
#include <vector>

#include "ggml-backend-impl.h"
#include "ggml-impl.h"

extern "C" {
void (*scipy_sgemm)(const char *, const char *, int *, int *, int *, float *, float *, int *, float *, int *,
                    float *, float *, int *);
}

static const int SHARE = 96;  // rows of weights; fixed, so that rounding does not depend on the threads
static const int FEWEST_TOKENS = 64;  // for fewer, ggml's own kernel is faster
static const int MOST_THREADS = 64;  // for which OpenBLAS has buffers

static bool supports(ggml_backend_dev_t, const ggml_tensor *op) {
    const ggml_tensor *weights = op->src[0], *inputs = op->src[1];
    return op->op == GGML_OP_MUL_MAT && weights->type == GGML_TYPE_BF16 && inputs->type == GGML_TYPE_F32 &&
           ggml_is_matrix(weights) && ggml_is_contiguous(weights) && ggml_is_contiguous(inputs) &&
           ggml_nrows(inputs) >= FEWEST_TOKENS;
}

static void multiply(ggml_tensor *op, int threads) {
    const ggml_tensor *weights = op->src[0], *inputs = op->src[1];
    int width = weights->ne[0], rows = weights->ne[1], tokens = ggml_nrows(inputs);
    float one = 1, zero = 0;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int first = 0; first < rows; first += SHARE) {
        static thread_local std::vector<float> wide;
        wide.resize(std::max<size_t>(wide.size(), (size_t) SHARE * width));
        int count = std::min(SHARE, rows - first);
        ggml_bf16_to_fp32_row((ggml_bf16_t *) weights->data + (size_t) first * width, wide.data(), count * width);
        scipy_sgemm("T", "N", &count, &tokens, &width, &one, wide.data(), &width, (float *) inputs->data, &width,
                    &zero, (float *) op->data + first, &rows);
    }
}

struct Backend : ggml_backend {
    int threads = 1;
};

static ggml_backend_t open_backend(ggml_backend_dev_t device, const char *) {
    static ggml_guid guid = {'s', 'c', 'i', 'p', 'y'};
    auto *backend = new Backend();
    backend->guid = &guid;
    backend->device = device;
    backend->iface.get_name = [](auto) { return "SciPy"; };
    backend->iface.free = [](auto self) { delete static_cast<Backend *>(self); };
    backend->iface.graph_compute = [](auto self, auto graph) {
        for (int at = 0; at < graph->n_nodes; at++) {
            ggml_tensor *op = graph->nodes[at];
            if (op->op == GGML_OP_MUL_MAT && op->flags & GGML_TENSOR_FLAG_COMPUTE) {  // the others are views
                multiply(op, static_cast<Backend *>(self)->threads);
            }
        }
        return GGML_STATUS_SUCCESS;
    };
    return backend;
}

static void set_threads(ggml_backend_t self, int threads) {
    static_cast<Backend *>(self)->threads = std::min(threads, MOST_THREADS);
}

extern "C" ggml_backend_reg_t scipy_backend() {
    static ggml_backend_reg entry;
    static ggml_backend_device device;
    entry.api_version = GGML_BACKEND_API_VERSION;
    entry.iface.get_name = [](auto) { return "SciPy"; };
    entry.iface.get_device_count = [](auto) { return size_t{1}; };
    entry.iface.get_device = [](auto, auto) { return &device; };
    entry.iface.get_proc_address = [](auto, auto name) {
        return std::strcmp(name, "ggml_backend_set_n_threads") ? nullptr : (void *) set_threads;
    };
    device.reg = &entry;
    device.iface.get_name = device.iface.get_description = [](auto) { return "SciPy"; };
    device.iface.get_memory = [](auto, auto free, auto total) { *free = *total = 0; };
    device.iface.get_type = [](auto) { return GGML_BACKEND_DEVICE_TYPE_ACCEL; };
    device.iface.get_props = [](auto, auto props) {
        props->name = props->description = "SciPy";
        props->type = GGML_BACKEND_DEVICE_TYPE_ACCEL;
    };
    device.iface.init_backend = open_backend;
    device.iface.get_buffer_type = [](auto) { return ggml_backend_cpu_buffer_type(); };
    device.iface.supports_buft = [](auto, auto type) { return ggml_backend_buft_is_host(type); };
    device.iface.supports_op = supports;
    return &entry;
}
