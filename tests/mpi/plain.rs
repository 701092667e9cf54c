//! The ordinary calls on a shared file, where their fast paths must stand down.

use h5la::mpi::SharedFile;
use h5la::{ErrorKind, File, Layout, Order, Result, WriteOptions};
use nalgebra::DMatrix;
use nalgebra_sparse::CscMatrix;

use crate::calls;
use crate::job::{Job, block, dense_value, scattered_block, sparse_block};
use crate::write::LARGE;

pub fn one_rank_reads_alone(job: &Job) -> Result<()> {
    let dense = SharedFile::open_rw(&job.world, job.path("dense"))?;
    let sparse = SharedFile::open(&job.world, job.path("sparse"))?;
    if job.is_last() {
        let expected = block(0..LARGE[0], 0..LARGE[1], dense_value);
        for name in ["rule/large/0-0", "rule/large-gzip/1-0"] {
            let read =
                || h5la::read(&dense, name).map(|found: DMatrix<f64>| assert!(found == expected));
            assert!(calls::count(&calls::INDEPENDENT_READS, read)? > 10, "{name} bypassed MPI");
        }
        let found: CscMatrix<f64> = h5la::read(&sparse, "rule/large/1-0")?;
        assert!(found == sparse_block(0..LARGE[0], 0..LARGE[1]));
    }
    // No rank may need the others for that, who are waiting here.
    job.wait();
    Ok(())
}

pub fn all_ranks_write_one_value(job: &Job) -> Result<()> {
    let (file, large) = (job.create("plain")?, block(0..700, 0..600, dense_value));
    h5la::write(&file, "step", &12)?;
    h5la::write(&file, "names", &["a", "éé", ""])?;
    h5la::write_attribute(&file, "unit", "metre")?;
    h5la::write(&file, "sparse", &scattered_block(0..9, 0..7))?;
    WriteOptions::new().order(Order::RowMajor).write(&file, "large", &large)?;
    WriteOptions::new().chunk([300, 300]).write(&file, "chunks", &large)?;
    let refused = [
        WriteOptions::new().gzip(1).write(&file, "gzip", &large).unwrap_err(),
        h5la::create::<f64>(&file, "blocks", [9, 9]).unwrap_err(),
        h5la::H5Vec::<f64>::create(&file, "log").unwrap_err(),
    ];
    for error in refused {
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.message().contains("write_rows"), "{error}");
    }
    file.close()?;
    job.wait();

    let file = File::open(job.path("plain"))?;
    let mut names = file.member_names()?;
    names.sort();
    assert_eq!(names, ["chunks", "large", "names", "sparse", "step"]);
    assert_eq!(h5la::read::<i32, _>(&file, "step")?, 12);
    assert_eq!(h5la::inspect(&file, "step")?.layout, Layout::Contiguous);
    assert_eq!(h5la::read::<Vec<String>, _>(&file, "names")?, ["a", "éé", ""]);
    assert_eq!(h5la::read_attribute::<String, _>(&file, "unit")?, "metre");
    assert_eq!(h5la::read::<CscMatrix<f64>, _>(&file, "sparse")?, sparse_block(0..9, 0..7));
    for name in ["large", "chunks"] {
        assert!(h5la::read::<DMatrix<f64>, _>(&file, name)? == large);
    }
    Ok(())
}
