/* Prints this process's rank and its world's size, as check-launch wants them. */
#include <mpi.h>
#include <stdio.h>

int main(int count, char** arguments) {
  int rank = 0;
  int size = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  printf("%d %d\n", rank, size);
  return MPI_Finalize();
}
