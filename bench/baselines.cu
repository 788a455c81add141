// What `verify` is measured against: the driver's copy within the device, and sustained, unchecked cuBLAS.
// Prints GB/s, read plus written, and then TFLOP/s in bf16 and in FP8, which is 0 on a card without it.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>

static void must(int status, const char *what)
{
    if (status) {
        std::fprintf(stderr, "%s returned %d\n", what, status);
        std::exit(1);
    }
}
#define MUST(call) must(call, #call)

// The median time of one `work`, over the second half of the run: by then the clocks have settled.
template <typename Work> static double sustained_seconds(Work work, double for_seconds)
{
    const int batch = 16;
    cudaEvent_t began, ended;
    MUST(cudaEventCreate(&began));
    MUST(cudaEventCreate(&ended));
    std::vector<float> times;
    auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(for_seconds);
    do {
        MUST(cudaEventRecord(began));
        for (int i = 0; i < batch; i++)
            work();
        MUST(cudaEventRecord(ended));
        MUST(cudaEventSynchronize(ended));
        MUST(cudaEventElapsedTime(&times.emplace_back(), began, ended));
    } while (std::chrono::steady_clock::now() < end);
    times.erase(times.begin(), times.begin() + times.size() / 2);
    std::sort(times.begin(), times.end());
    return times[times.size() / 2] / 1e3 / batch;
}

const int side = 8192;
const size_t elements = size_t{side} * side;
const float one = 1, zero = 0;
// For its first seconds at the power limit an H100's rate swings, and a median then leaves out the dips.
const double product_seconds = 10;

// Random numbers: on zeros a GPU draws less power, and runs faster.
template <typename Number> static void fill(void *memory, size_t bytes)
{
    std::vector<Number> numbers(elements / 16);
    std::minstd_rand generator;
    std::normal_distribution<float> normal;
    for (auto &number : numbers)
        number = Number(normal(generator));
    size_t period = numbers.size() * sizeof(Number);
    for (size_t at = 0; at < bytes; at += period)
        MUST(cudaMemcpy((char *)memory + at, numbers.data(), period, cudaMemcpyHostToDevice));
}

static double teraflops(int depth, double seconds)
{
    return 2.0 * elements * depth / seconds / 1e12;
}

static double bf16_teraflops(const __nv_bfloat16 *operands, void *product, int depth)
{
    cublasHandle_t cublas;
    MUST(cublasCreate(&cublas));
    auto multiply = [&] {
        MUST(cublasGemmEx(cublas, CUBLAS_OP_T, CUBLAS_OP_N, side, side, depth, &one, operands, CUDA_R_16BF,
                          depth, operands + size_t{side} * depth, CUDA_R_16BF, depth, &zero, product,
                          CUDA_R_16BF, side, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    };
    return teraflops(depth, sustained_seconds(multiply, product_seconds));
}

static double fp8_teraflops(const char *operands, char *product, int depth)
{
    const size_t workspace_bytes = 64 << 20;
    const cublasOperation_t transpose = CUBLAS_OP_T;
    cublasLtHandle_t cublas;
    cublasLtMatmulDesc_t operation;
    cublasLtMatrixLayout_t in, out;
    MUST(cublasLtCreate(&cublas));
    MUST(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    MUST(
        cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_TRANSA, &transpose, sizeof transpose));
    MUST(cublasLtMatrixLayoutCreate(&in, CUDA_R_8F_E4M3, depth, side, depth));
    MUST(cublasLtMatrixLayoutCreate(&out, CUDA_R_16BF, side, side, side));
    auto multiply = [&] {
        return cublasLtMatmul(cublas, operation, &one, operands, in, operands + size_t{side} * depth, in,
                              &zero, product, out, product, out, nullptr, product + 2 * elements,
                              workspace_bytes, nullptr);
    };
    if (multiply() == CUBLAS_STATUS_NOT_SUPPORTED)
        return 0;
    return teraflops(depth, sustained_seconds([&] { MUST(multiply()); }, product_seconds));
}

// Each format gets the better of a cube and of verify's own, deeper shape.
int main()
{
    const size_t bytes = 32 * elements;
    char *from, *to;
    MUST(cudaMalloc(&from, bytes));
    MUST(cudaMalloc(&to, bytes));
    fill<__nv_bfloat16>(from, bytes);
    double copy =
        sustained_seconds([&] { MUST(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice)); }, 1);
    auto *numbers = (const __nv_bfloat16 *)from;
    double bf16 = std::max(bf16_teraflops(numbers, to, side), bf16_teraflops(numbers, to, 3 * side));
    fill<__nv_fp8_e4m3>(from, bytes);
    double fp8 = std::max(fp8_teraflops(from, to, side), fp8_teraflops(from, to, 6 * side));
    std::printf("%.1f %.1f %.1f\n", 2 * bytes / copy / 1e9, bf16, fp8);
}
