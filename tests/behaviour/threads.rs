//! Calls from many threads, from inside rayon, and from inside libhdf5.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::thread;

use h5la::{File, ReadOptions, WriteOptions, hdf5};
use rayon::prelude::*;

use crate::common::Scratch;

/// Large enough to use the pool.
fn round_trip(file: &File, number: usize) {
    let (name, values): (_, Vec<u64>) =
        (format!("group/{number}"), (0..200_000).map(|index| index + number as u64).collect());
    let options =
        if number.is_multiple_of(2) { WriteOptions::new().gzip(1) } else { WriteOptions::new() };
    options.write(file, &name, &values).unwrap();
    assert!(h5la::read::<Vec<u64>, _>(file, &name).unwrap() == values);
}

#[test]
fn many_threads_share_a_file_and_use_their_own() {
    let (_scratch, shared) = Scratch::file();
    thread::scope(|scope| {
        for number in 0..8 {
            let shared = &shared;
            scope.spawn(move || [shared, &Scratch::file().1].map(|file| round_trip(file, number)));
        }
    });
    assert_eq!(shared.group("group").unwrap().len(), 8);
}

#[test]
fn threads_may_replace_one_name() {
    let ((_scratch, file), replace) = (Scratch::file(), WriteOptions::new().replace());
    let save = |number: usize| {
        replace.write(&file, "latest", &[number.to_string()]).unwrap();
        replace.write_attribute(&file, "latest", &number.to_string()).unwrap();
    };
    thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| (0..500).for_each(save)))));
    assert_eq!(file.member_names().unwrap(), ["latest"]);
    assert_eq!(file.attr_names().unwrap(), ["latest"]);
    assert_eq!(h5la::read::<Vec<String>, _>(&file, "latest").unwrap(), ["499"]);
    assert_eq!(h5la::read_attribute::<String, _>(&file, "latest").unwrap(), "499");
}

#[test]
fn calls_from_rayon_tasks_finish() {
    for threads in [1, 4] {
        let (_scratch, file) = Scratch::file();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| (0..8).into_par_iter().for_each(|number| round_trip(&file, number)));
        assert_eq!(file.group("group").unwrap().len(), 8);
    }
}

#[test]
fn a_caller_that_holds_libhdf5s_lock_does_not_deadlock() {
    let (_scratch, file) = Scratch::file();
    hdf5::sync::sync(|| (0..2).for_each(|number| round_trip(&file, number)));
    assert_eq!(file.group("group").unwrap().len(), 2);
}

#[test]
fn only_large_transfers_use_threads_and_only_the_current_pools() {
    let (_scratch, file) = Scratch::file();
    WriteOptions::new().gzip(1).chunk([100]).write(&file, "small", &vec![1.0; 2000]).unwrap();
    WriteOptions::new()
        .gzip(1)
        .chunk([10_000])
        .write(&file, "large", &vec![1.0; 1_000_000])
        .unwrap();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(3)
        .thread_name(|index| format!("mine {index}"))
        .build()
        .unwrap();
    let threads_used = |name: &str| {
        let names = Arc::new(Mutex::new(HashSet::new()));
        let seen = names.clone();
        let options = ReadOptions::new().progress(move |_| {
            // Workers decode without the lock, so it is never theirs between two chunks.
            assert!(!hdf5_metno_sys::LOCK.is_owned_by_current_thread());
            seen.lock().unwrap().insert(thread::current().name().unwrap().to_owned());
            thread::sleep(std::time::Duration::from_millis(2));
            ControlFlow::Continue(())
        });
        pool.install(|| options.read::<Vec<f64>, _>(&file, name)).unwrap();
        names.lock().unwrap().clone()
    };
    assert_eq!(threads_used("small").len(), 1);
    // Threads that find the callback busy carry on, so one alone may happen to make all the calls.
    let names: HashSet<String> = (0..20).flat_map(|_| threads_used("large")).collect();
    assert!(names.len() > 1 && names.iter().all(|name| name.starts_with("mine")), "{names:?}");
}

#[test]
fn a_progress_callback_may_wait_for_the_pool() {
    let ((_scratch, file), values) = (Scratch::file(), vec![1u64; 1 << 20]);
    h5la::write(&file, "m", &values).unwrap();
    let last = Arc::new(Mutex::new(0.0));
    let seen = last.clone();
    let options = ReadOptions::new().progress(move |progress| {
        // Needs every thread of the pool, those that work on the transfer too.
        rayon::broadcast(|_| ());
        *seen.lock().unwrap() = progress.fraction();
        ControlFlow::Continue(())
    });
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    assert!(pool.install(|| options.read::<Vec<u64>, _>(&file, "m")).unwrap() == values);
    assert_eq!(*last.lock().unwrap(), 1.0);
}
