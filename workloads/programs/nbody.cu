// Gravity between all pairs of bodies in a plane, with one CUDA thread for each body.
#include <cuda_runtime.h>
#include <stdio.h>

constexpr int kBodies = 1 << 18, kSteps = 200, kBlock = 256;

struct Body {
  float x, y, vx, vy;
};

__global__ void advance(const Body* now, Body* next, float dt) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float ax = 0, ay = 0;
  for (int j = 0; j < kBodies; ++j) {
    const float dx = now[j].x - now[i].x, dy = now[j].y - now[i].y, squared = dx * dx + dy * dy + 1e-6f;
    const float pull = 1 / (squared * __builtin_sqrtf(squared));
    ax += dx * pull;
    ay += dy * pull;
  }
  next[i] = {now[i].x + dt * now[i].vx, now[i].y + dt * now[i].vy, now[i].vx + dt * ax, now[i].vy + dt * ay};
}

int main() {
  Body *now, *next;
  cudaMallocManaged(&now, kBodies * sizeof(Body));
  cudaMallocManaged(&next, kBodies * sizeof(Body));
  for (int i = 0; i < kBodies; ++i) now[i] = {i % 512 * 1.0f, i / 512 * 1.0f, 0, 0};
  for (int step = 0; step < kSteps; ++step) {
    advance<<<kBodies / kBlock, kBlock>>>(now, next, 0.01f);
    Body* old = now;
    now = next;
    next = old;
  }
  cudaDeviceSynchronize();
  printf("%g %g\n", now[0].x, now[0].y);
}
