/* Follows one orbit of the Lorenz system. Every step needs the one before, so no second core can help. */
#include <stdio.h>

int main(void) {
  const double dt = 1e-9;
  double x = 1, y = 1, z = 1;
  for (long step = 0; step < 200000000000; step++) {
    double dx = 10 * (y - x), dy = x * (28 - z) - y, dz = x * y - 8 * z / 3;
    x += dt * dx;
    y += dt * dy;
    z += dt * dz;
  }
  printf("%g %g %g\n", x, y, z);
}
