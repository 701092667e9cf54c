//! Times h5la's MPI calls against the same collective I/O by hand on hdf5-metno.
//!
//! `scripts/test-mpi bench` runs it on 1, 2 and 4 ranks.

use std::ops::Range;
use std::path::Path;
use std::time::Instant;

use h5la::Result;
use h5la::hdf5::plist::DatasetTransfer;
use h5la::hdf5::plist::dataset_transfer::MpioTransferMode;
use h5la::hdf5::{Dataset, File, H5Type};
use h5la::mpi::rsmpi::topology::SimpleCommunicator;
use h5la::mpi::rsmpi::traits::{AsRaw, Communicator, CommunicatorCollectives};
use h5la::mpi::{self, SharedFile, rsmpi};
use ndarray::{Array1, Array2, ArrayView1, s};
use sprs::CsMat;

const SIDE: usize = 4000;
const ENTRIES_PER_COLUMN: usize = 2000;
const RUNS: usize = 7;

struct Bench<'a> {
    world: &'a SimpleCommunicator,
    path: &'a Path,
    collective: DatasetTransfer,
}

impl Bench<'_> {
    /// Prints the median times of the slowest rank, with the two ways taking turns.
    fn compare<T>(
        &self,
        name: &str,
        prepare: impl Fn(),
        ways: [&dyn Fn() -> Result<T>; 2],
        check: impl Fn(T),
    ) -> Result<()> {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..RUNS {
            for (way, times) in ways.iter().zip(&mut times) {
                prepare();
                self.world.barrier();
                let start = Instant::now();
                let result = way()?;
                self.world.barrier();
                times.push(start.elapsed().as_secs_f64() * 1e3);
                check(result);
            }
        }
        let [h5la, by_hand] = times.map(|mut times| {
            times.sort_by(f64::total_cmp);
            times[RUNS / 2]
        });
        if self.world.rank() == 0 {
            println!(
                "{} ranks  {name:<28} h5la {h5la:6.0} ms  by hand {by_hand:6.0} ms  {:.2}x",
                self.world.size(),
                by_hand / h5la
            );
        }
        Ok(())
    }

    fn remove_file(&self) {
        if self.world.rank() == 0 && self.path.exists() {
            std::fs::remove_file(self.path).unwrap();
        }
    }

    fn by_hand(&self) -> h5la::hdf5::FileBuilder {
        let mut builder = File::with_options();
        builder.with_fapl(|access| access.mpio(self.world.as_raw(), None));
        builder
    }

    fn share(&self, len: usize) -> Range<usize> {
        let (rank, size) = (self.world.rank() as usize, self.world.size() as usize);
        len * rank / size..len * (rank + 1) / size
    }

    fn dense(&self, axis: usize) -> Result<()> {
        let mut ranges = [0..SIDE, 0..SIDE];
        ranges[axis] = self.share(SIDE);
        let [rows, columns] = ranges;
        let block = Array2::from_shape_fn([rows.len(), columns.len()], |(i, j)| {
            ((rows.start + i) * SIDE + columns.start + j) as f64
        });
        let (window, lines) = (s![rows, columns], ["rows", "columns"][axis]);
        let read = || {
            let file = SharedFile::open(self.world, self.path)?;
            Ok([mpi::read_rows, mpi::read_cols][axis](&file, "m")?.1)
        };
        let write = || {
            let file = SharedFile::create(self.world, self.path)?;
            [mpi::write_rows, mpi::write_cols][axis](&file, "m", &block).map(drop)
        };
        let write_by_hand = || {
            let dataset = self.by_hand().create(self.path)?;
            let dataset = dataset.new_dataset::<f64>().shape([SIDE, SIDE]).create("m")?;
            Ok(dataset.as_writer().transfer(&self.collective).write_slice(&block, window)?)
        };
        let read_by_hand = || {
            let file = self.by_hand().open(self.path)?;
            Ok(file.dataset("m")?.as_reader().transfer(&self.collective).read_slice_2d(window)?)
        };
        let check = |found: Array2<f64>| assert!(found == block);
        self.compare(
            &format!("dense write, by {lines}"),
            || self.remove_file(),
            [&write, &write_by_hand],
            |()| check(read().unwrap()),
        )?;
        self.compare(&format!("dense read, by {lines}"), || (), [&read, &read_by_hand], check)
    }

    fn sparse(&self) -> Result<()> {
        let (height, columns) = (ENTRIES_PER_COLUMN * 10, self.share(SIDE));
        let entries = columns.start * ENTRIES_PER_COLUMN..columns.end * ENTRIES_PER_COLUMN;
        let block = CsMat::new_csc(
            (height, columns.len()),
            (0..=columns.len()).map(|column| column * ENTRIES_PER_COLUMN).collect(),
            entries.clone().map(|entry| entry % ENTRIES_PER_COLUMN * 10 + entry % 7).collect(),
            entries.map(|entry| entry as f64).collect(),
        );
        let read = || Ok(mpi::read_cols(&SharedFile::open(self.world, self.path)?, "m")?.1);
        let write =
            || mpi::write_cols(&SharedFile::create(self.world, self.path)?, "m", &block).map(drop);
        let check = |found: CsMat<f64>| assert!(found == block);
        self.compare(
            "sparse write",
            || self.remove_file(),
            [&write, &|| self.write_sparse(&block)],
            |()| check(read().unwrap()),
        )?;
        self.compare("sparse read", || (), [&read, &|| self.read_sparse(height)], check)
    }

    fn write_run<T: H5Type>(&self, dataset: Dataset, start: usize, values: &[T]) -> Result<()> {
        Ok(dataset
            .as_writer()
            .transfer(&self.collective)
            .write_slice(ArrayView1::from(values), start..start + values.len())?)
    }

    fn write_sparse(&self, block: &CsMat<f64>) -> Result<()> {
        let mut counts = vec![0; self.world.size() as usize];
        self.world.all_gather_into(&block.nnz(), &mut counts[..]);
        let (before, total) = (
            counts[..self.world.rank() as usize].iter().sum::<usize>(),
            counts.iter().sum::<usize>(),
        );
        let narrow = |values: &[usize], offset| -> Vec<u32> {
            values.iter().map(|value| u32::try_from(value + offset).unwrap()).collect()
        };
        let file = self.by_hand().create(self.path)?;
        let group = file.create_group("m")?;
        self.write_run(
            group.new_dataset::<f64>().shape(total).create("data")?,
            before,
            block.data(),
        )?;
        self.write_run(
            group.new_dataset::<u32>().shape(total).create("indices")?,
            before,
            &narrow(block.indices(), 0),
        )?;
        let pointers = narrow(block.indptr().raw_storage(), before);
        self.write_run(
            group.new_dataset::<u32>().shape(SIDE + 1).create("indptr")?,
            self.share(SIDE).start,
            &pointers,
        )?;
        group.new_dataset_builder().with_data(&[block.rows(), SIDE]).create("shape")?;
        Ok(())
    }

    fn read_run<T: H5Type>(&self, dataset: Dataset, range: Range<usize>) -> Result<Vec<T>> {
        let values: Array1<T> =
            dataset.as_reader().transfer(&self.collective).read_slice_1d(range)?;
        Ok(values.into_raw_vec_and_offset().0)
    }

    fn read_sparse(&self, height: usize) -> Result<CsMat<f64>> {
        let (file, columns) = (self.by_hand().open(self.path)?, self.share(SIDE));
        let pointers: Vec<u32> =
            self.read_run(file.dataset("m/indptr")?, columns.start..columns.end + 1)?;
        let entries = pointers[0] as usize..pointers[columns.len()] as usize;
        let indices: Vec<u32> = self.read_run(file.dataset("m/indices")?, entries.clone())?;
        Ok(CsMat::new_csc(
            (height, columns.len()),
            pointers.iter().map(|&pointer| pointer as usize - entries.start).collect(),
            indices.iter().map(|&index| index as usize).collect(),
            self.read_run(file.dataset("m/data")?, entries)?,
        ))
    }
}

fn main() -> Result<()> {
    let folder = std::env::args().nth(1).expect("run this through `scripts/test-mpi bench`");
    let (universe, _) = rsmpi::initialize_with_threading(rsmpi::Threading::Funneled).unwrap();
    let collective = DatasetTransfer::build().mpio(MpioTransferMode::Collective).finish()?;
    let bench =
        Bench { world: &universe.world(), path: &Path::new(&folder).join("bench.h5"), collective };
    bench.dense(0)?;
    bench.dense(1)?;
    bench.sparse()
}
