// From u8 levels to a sample's values in one pass. NVRTC compiles this with no headers.

typedef unsigned long long Index;

// Each thread takes this many neighbours, so that its loads and stores are wide.
constexpr int GROUP = 8;

template <typename T> struct alignas(GROUP * sizeof(T)) Group { T values[GROUP]; };

__device__ float as_f32(float value) { return value; }

__device__ unsigned short as_f16(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

// Rounds to even by hand, since GPUs before Ampere have no instruction for it.
__device__ unsigned short as_bf16(float value) {
  unsigned bits = __float_as_uint(value);
  return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// `maps` has a scale and an offset for each channel of each sample. `run` neighbours share a channel.
template <typename T, T (*convert)(float)>
__device__ void finish(const unsigned char *levels, const float2 *maps, T *out, Index len, Index sample_len,
                       Index channels, Index run) {
  Index first = (blockIdx.x * (Index)blockDim.x + threadIdx.x) * GROUP;
  if (first >= len) return;
  bool is_whole = first + GROUP <= len;
  Index sample = first / sample_len, in_sample = first % sample_len;
  Index channel = first / run % channels, in_run = first % run;

  Group<unsigned char> read = {};
  Group<T> made = {};
  if (is_whole) read = *(const Group<unsigned char> *)(levels + first);
#pragma unroll
  for (int at = 0; at < GROUP; at++) {
    if (first + at >= len) break;
    float2 map = maps[sample * channels + channel];
    // Two roundings and not a fused one, as on the CPU.
    T value = convert(__fadd_rn(__fmul_rn(is_whole ? read.values[at] : levels[first + at], map.x), map.y));
    if (is_whole) made.values[at] = value;
    else out[first + at] = value;
    if (++in_run == run) in_run = 0, channel = channel + 1 == channels ? 0 : channel + 1;
    if (++in_sample == sample_len) in_sample = 0, sample++;
  }
  if (is_whole) *(Group<T> *)(out + first) = made;
}

#define FINISH(name, T)                                                                                      \
  extern "C" __global__ void finish_##name(const unsigned char *levels, const float2 *maps, T *out,          \
                                           Index len, Index sample_len, Index channels, Index run) {         \
    finish<T, as_##name>(levels, maps, out, len, sample_len, channels, run);                                 \
  }

FINISH(f32, float)
FINISH(f16, unsigned short)
FINISH(bf16, unsigned short)
