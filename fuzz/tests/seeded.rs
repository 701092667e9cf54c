//! Each fuzzing target on seeded random input. `H5LA_SEEDS` sets the number of inputs.

fn run(name: &str, seeds: u64) {
    let asked = std::env::var("H5LA_SEEDS").ok().map(|seeds| seeds.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let (target, mut outcomes) = (h5la_fuzz::target(name, folder.path()), [0; 2]);
    for seed in 0..asked.unwrap_or(seeds) {
        println!("seed {seed}");
        let mut bytes = [0; 400];
        fastrand::Rng::with_seed(seed).fill(&mut bytes);
        outcomes[usize::from(target(&bytes))] += 1;
    }
    let is_varied = outcomes.iter().all(|&count| count > seeds / 40);
    assert!(is_varied || asked.is_some(), "{outcomes:?} were refused and read");
}

#[test]
fn damaged_chunks_are_errors_or_values() {
    run("chunks", 1000);
}

#[test]
fn damaged_heaps_are_refused_or_hold_their_objects() {
    run("heaps", 5000);
}

#[test]
fn damaged_layouts_are_errors_or_sound_matrices() {
    run("layouts", 500);
}

#[test]
fn odd_sparse_arrays_are_errors_or_what_they_mean() {
    run("sparse", 600);
}

#[test]
fn damaged_vectors_are_errors_or_values() {
    run("vectors", 300);
}
