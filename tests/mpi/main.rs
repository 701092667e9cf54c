//! The MPI suite. `scripts/test-mpi` runs it under `mpirun`, on a folder that `peer.py` has put
//! h5py's files in, and then has h5py judge the files that it leaves there.
//!
//! Every rank runs every case, and a failed assertion aborts the job.

mod calls;
mod errors;
mod job;
mod plain;
mod read;
mod write;

use h5la::mpi::rsmpi::{self, traits::Communicator};

use self::job::Job;

macro_rules! cases {
    ($($case:path),* $(,)?) => { [$((stringify!($case), $case as fn(&Job) -> h5la::Result<()>)),*] };
}

fn main() {
    let folder = std::env::args().nth(1).expect("run this suite through scripts/test-mpi");
    let (universe, _) = rsmpi::initialize_with_threading(rsmpi::Threading::Funneled).unwrap();
    let job = Job { world: universe.world(), folder: folder.into() };
    // mpirun may bind a rank to one core, and then h5la would have no threads to hold back.
    rayon::ThreadPoolBuilder::new().num_threads(3).build_global().unwrap();
    if let Some(storage) = std::env::args().nth(2) {
        return errors::on_the_last_rank(&job, storage == "gzip").unwrap();
    }
    for (name, case) in cases![
        write::dense,
        write::sparse,
        write::is_collective,
        write::replaces,
        write::into_other_formats,
        read::files_of_every_job,
        read::files_of_h5py,
        read::own_selections,
        plain::one_rank_reads_alone,
        plain::all_ranks_write_one_value,
        errors::in_blocks,
        errors::in_calls,
        errors::past_uint32,
        errors::past_a_size_limit,
        errors::while_compressing,
        errors::in_files,
        errors::on_opening,
        errors::after_a_rank_has_left,
    ] {
        let outcome =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| case(&job).unwrap()));
        if outcome.is_err() {
            job.world.abort(1);
        }
        if job.rank() == 0 {
            println!("{} ranks: {name} ... ok", job.size());
        }
    }
}
