/* Charges on a line, over MPI. Each rank moves its own, and all ranks share all positions after every step. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTICLES = 65536, STEPS = 10000 };

int main(int argc, char **argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int mine = PARTICLES / ranks;
  double *all = malloc(PARTICLES * sizeof *all), *moved = malloc(mine * sizeof *moved);
  for (int i = 0; i < PARTICLES; i++) all[i] = i;
  for (int step = 0; step < STEPS; step++) {
    for (int i = 0; i < mine; i++) {
      double here = all[rank * mine + i], force = 0;
      for (int j = 0; j < PARTICLES; j++) {
        double gap = here - all[j];
        force += gap / (fabs(gap) * gap * gap + 1e-9);
      }
      moved[i] = here + 1e-4 * force;
    }
    MPI_Allgather(moved, mine, MPI_DOUBLE, all, mine, MPI_DOUBLE, MPI_COMM_WORLD);
  }
  if (rank == 0) printf("%g\n", all[0]);
  MPI_Finalize();
}
