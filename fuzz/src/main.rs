//! The program for libFuzzer. `./dev fuzz` builds and runs it.
#![no_main]

use std::env;

use h5la_fuzz::{Target, target};

thread_local!(static TARGET: Target = {
    let setting = |name| env::var(name).expect("`./dev fuzz` sets it");
    target(&setting("H5LA_FUZZ_TARGET"), setting("H5LA_FUZZ_SAMPLES").as_ref())
});

// Making the samples takes seconds, which must not count against the first input.
libfuzzer_sys::fuzz_target!(init: TARGET.with(|_| ()), |bytes: &[u8]| {
    TARGET.with(|run| run(bytes));
});
