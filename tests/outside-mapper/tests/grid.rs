//! The outside mapper's type goes through the same calls as the built-in ones.

use grid::Grid;
use h5la_outside_mapper as _;
use nalgebra::Matrix2x3;

#[test]
fn a_grid_is_exchanged_with_nalgebra() -> h5la::Result<()> {
    let folder = tempfile::tempdir()?;
    let file = h5la::File::create(folder.path().join("grid.h5"))?;
    let matrix = Matrix2x3::new(1, 2, 3, 4, 5, 6);

    h5la::write(
        &file,
        "grid",
        &Grid::from_vec_with_order(vec![1, 4, 2, 5, 3, 6], 3, grid::Order::ColumnMajor),
    )?;
    assert_eq!(file.dataset("grid")?.read_raw::<i32>()?, [1, 2, 3, 4, 5, 6]);
    assert_eq!(h5la::read::<Matrix2x3<i32>, _>(&file, "grid")?, matrix);

    h5la::write(&file, "matrix", &matrix)?;
    let grid: Grid<f64> = h5la::read(&file, "matrix")?;
    assert_eq!(grid, grid::grid![[1.0, 2.0, 3.0][4.0, 5.0, 6.0]]);
    Ok(())
}
