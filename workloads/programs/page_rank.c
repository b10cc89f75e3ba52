/* Ranks the pages of a large random graph. It needs much memory, and its scatter has to run in order. */
#include <stdio.h>
#include <stdlib.h>

enum { PAGES = 500000000, LINKS = 48, ROUNDS = 60 };

int main(void) {
  int(*from)[LINKS] = malloc(PAGES * sizeof *from);
  float *out_degree = calloc(PAGES, sizeof(float)), *rank = malloc(PAGES * sizeof(float));
  float *share = malloc(PAGES * sizeof(float));
  for (long page = 0; page < PAGES; page++) {
    rank[page] = 1.0f / PAGES;
    for (int link = 0; link < LINKS; link++) from[page][link] = (page * 7919 + link * link * 104729L) % PAGES;
  }
  for (long page = 0; page < PAGES; page++)
    for (int link = 0; link < LINKS; link++) out_degree[from[page][link]]++;
  for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel for
    for (long page = 0; page < PAGES; page++) share[page] = rank[page] / (out_degree[page] + 1);
#pragma omp parallel for
    for (long page = 0; page < PAGES; page++) {
      float sum = 0;
      for (int link = 0; link < LINKS; link++) sum += 0.85f * share[from[page][link]];
      rank[page] = 0.15f / PAGES + sum;
    }
  }
  printf("%g\n", rank[0]);
}
