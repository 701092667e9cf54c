// Checks the matrix "from_h5la" of a file, and adds "from_armadillo" to it.

#define ARMA_USE_HDF5
#include <armadillo>

int main(int, char** arguments) {
  const arma::mat expected = {{1, 2, 3}, {4, 5, 6}};
  arma::mat found;
  if (!found.load(arma::hdf5_name(arguments[1], "from_h5la")) ||
      !arma::approx_equal(found, expected, "absdiff", 0)) {
    found.print(std::cerr, "expected [1 2 3; 4 5 6], found");
    return 1;
  }
  const arma::mat reply = {{10, 20, 30, 40}, {50, 60, 70, 80}};
  return !reply.save(arma::hdf5_name(arguments[1], "from_armadillo", arma::hdf5_opts::append));
}
