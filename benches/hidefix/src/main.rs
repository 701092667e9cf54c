//! The hidefix crate as a peer: times reading the matrix of floats `m` in the file that is named,
//! and answers as `peers.py` does.

#[path = "../../common/mod.rs"]
mod common;

use hidefix::prelude::*;

/// The seconds that the faster of its two readers takes, and the fingerprint of the values.
macro_rules! time_as {
    ($type:ty, $path:expr, $columns:expr) => {{
        let serial = common::time(
            || (),
            || Index::index($path).unwrap().reader("m").unwrap().values::<$type, _>(..).unwrap(),
        );
        let parallel = common::time(
            || (),
            || {
                let index = Index::index($path).unwrap();
                let reader = index.dataset("m").unwrap().as_par_reader($path).unwrap();
                reader.values_par::<$type, _>(..).unwrap()
            },
        );
        assert!(serial.1 == parallel.1);
        let weighted = |(index, value): (usize, $type)| {
            common::weight(index / $columns, index % $columns) * f64::from(value)
        };
        (serial.0.min(parallel.0), serial.1.into_iter().enumerate().map(weighted).sum::<f64>())
    }};
}

fn main() {
    let path = std::env::args_os().nth(1).expect("usage: hidefix-peer FILE");
    let index = Index::index(&path).unwrap();
    let dataset = index.dataset("m").unwrap();
    let columns = dataset.shape()[1] as usize;
    let (seconds, fingerprint) = match dataset.dsize() {
        4 => time_as!(f32, &path, columns),
        _ => time_as!(f64, &path, columns),
    };
    println!("{}", serde_json::json!({"seconds": seconds, "fingerprint": fingerprint}));
}
