//! Assembles the five-point Laplacian of a square grid on all ranks, and saves it as one matrix.
//!
//! `mpirun -n 4 mpi_laplacian laplacian.h5`; docs/mpi.md says how to build it.

use h5la::mpi::rsmpi::{self, traits::Communicator};
use h5la::mpi::{self, SharedFile};
use sprs::{CsMat, TriMat};

const SIDE: usize = 300;
const POINTS: usize = SIDE * SIDE;

fn main() -> h5la::Result<()> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "laplacian.h5".to_owned());
    let (universe, _) = rsmpi::initialize_with_threading(rsmpi::Threading::Funneled).unwrap();
    let world = universe.world();
    let file = SharedFile::create(&world, &path)?;

    // A rank holds the columns of its own grid points. Each edge adds to the diagonal, and h5la
    // sums such repeats.
    let points = file.share(POINTS);
    let mut block = TriMat::new((POINTS, points.len()));
    for (column, point) in points.clone().enumerate() {
        for neighbour in neighbours(point) {
            block.add_triplet(point, column, 1.0);
            block.add_triplet(neighbour, column, -1.0);
        }
    }
    mpi::write_cols(&file, "laplacian", &block)?;
    file.close()?;

    // Any number of ranks could read it back, by columns or, as here, by rows.
    let file = SharedFile::open(&world, &path)?;
    let (rows, block): (_, CsMat<f64>) = mpi::read_rows(&file, "laplacian")?;
    assert_eq!(block.data().iter().sum::<f64>(), 0.0);
    println!(
        "rank {} wrote columns {points:?}, and read rows {rows:?} with {} entries",
        world.rank(),
        block.nnz()
    );
    Ok(())
}

fn neighbours(point: usize) -> impl Iterator<Item = usize> {
    let (x, y) = (point % SIDE, point / SIDE);
    [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)]
        .into_iter()
        .filter(|&(x, y)| x < SIDE && y < SIDE)
        .map(|(x, y)| y * SIDE + x)
}
