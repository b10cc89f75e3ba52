/* A stencil over MPI. Each rank owns a band of rows and trades its edge rows with its neighbours at every step. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 32768, COLUMNS = 32768, STEPS = 40000 };
typedef double Row[COLUMNS];

static void exchange(Row *band, int rows, int above, int below) {
  MPI_Sendrecv(band[1], COLUMNS, MPI_DOUBLE, above, 0, band[rows + 1], COLUMNS, MPI_DOUBLE, below, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(band[rows], COLUMNS, MPI_DOUBLE, below, 1, band[0], COLUMNS, MPI_DOUBLE, above, 1, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int rows = ROWS / ranks, above = (rank + ranks - 1) % ranks, below = (rank + 1) % ranks;
  Row *now = calloc(rows + 2, sizeof(Row)), *next = calloc(rows + 2, sizeof(Row));
  for (int i = 1; i <= rows; i++) now[i][0] = next[i][0] = 100;
  for (int step = 0; step < STEPS; step++) {
    exchange(now, rows, above, below);
    for (int i = 1; i <= rows; i++)
      for (int j = 1; j < COLUMNS - 1; j++)
        next[i][j] = 0.25 * (now[i - 1][j] + now[i + 1][j] + now[i][j - 1] + now[i][j + 1]);
    Row *old = now;
    now = next;
    next = old;
  }
  if (rank == 0) printf("%g\n", now[1][1]);
  MPI_Finalize();
}
