/* The edit distance from one sequence to each of a few others. Each table fills in order, so eight cores are enough. */
#include <stdio.h>
#include <stdlib.h>

enum { OTHERS = 8, LENGTH = 600000 };

static int least(int a, int b) { return a < b ? a : b; }

static int distance(const char *a, const char *b) {
  int *row = malloc((LENGTH + 1) * sizeof *row);
  for (int j = 0; j <= LENGTH; j++) row[j] = j;
  for (int i = 1; i <= LENGTH; i++) {
    int diagonal = row[0];
    row[0] = i;
    for (int j = 1; j <= LENGTH; j++) {
      int best = least(diagonal + (a[i - 1] != b[j - 1]), least(row[j], row[j - 1]) + 1);
      diagonal = row[j];
      row[j] = best;
    }
  }
  int result = row[LENGTH];
  free(row);
  return result;
}

static char sequences[OTHERS + 1][LENGTH];

int main(void) {
  int distances[OTHERS];
  for (int s = 0; s <= OTHERS; s++)
    for (int i = 0; i < LENGTH; i++) sequences[s][i] = "ACGT"[rand() % 4];
#pragma omp parallel for
  for (int s = 0; s < OTHERS; s++) distances[s] = distance(sequences[OTHERS], sequences[s]);
  for (int s = 0; s < OTHERS; s++) printf("%d\n", distances[s]);
}
