//! Every container with every element type, against h5py and scipy in each direction on its own.
//!
//! Both sides compute the expected values from one formula, and each library builds its matrices
//! through its own indexing, so a transposition on either side shows.

#[path = "../common/mod.rs"]
mod common;
mod dense;
mod samples;
mod sparse;

use std::cell::RefCell;
use std::fmt::Debug;

use common::{Scratch, python};
use h5la::{Complex, File, Order, Read, Write, WriteOptions, f16};
use samples::{Particle, Sample};
use serde_json::{Value, json};

/// One element type's pass over the containers.
pub struct Suite<'a> {
    element: &'static str,
    /// What Python wrote.
    theirs: &'a File,
    ours: &'a File,
    /// What Python is to find in `ours`.
    claims: &'a RefCell<Vec<Value>>,
}

impl Suite<'_> {
    fn claim(&self, name: &str, layout: &str, shape: &[usize]) -> String {
        let path = format!("{}/{name}", self.element);
        self.claims
            .borrow_mut()
            .push(json!({"path": path, "element": self.element, "layout": layout, "shape": shape}));
        path
    }

    /// Writes a value, for Python to find in this layout; a matrix also in both explicit orders.
    fn write<M: Write<L> + ?Sized, L>(&self, name: &str, layout: &str, shape: &[usize], value: &M) {
        h5la::write(self.ours, &self.claim(name, layout, shape), value).unwrap();
        let compressed = self.claim(&format!("{name} gzip"), layout, shape);
        WriteOptions::new().gzip(1).write(self.ours, &compressed, value).unwrap();
        if layout.ends_with("major") {
            for (order, layout) in
                [(Order::RowMajor, "row-major"), (Order::ColumnMajor, "column-major")]
            {
                let path = self.claim(&format!("{name} as {layout}"), layout, shape);
                WriteOptions::new().order(order).write(self.ours, &path, value).unwrap();
            }
        }
    }

    /// Each object that Python wrote in a group, and each that h5la wrote under these names.
    fn sources(&self, group: &str, ours: &[&str]) -> Vec<(&File, String)> {
        let group = format!("{}/{group}", self.element);
        let names = self.theirs.group(&group).unwrap().member_names().unwrap();
        assert!(!names.is_empty());
        let theirs = names.into_iter().map(|name| (self.theirs, format!("{group}/{name}")));
        theirs
            .chain(ours.iter().map(|name| (self.ours, format!("{}/{name}", self.element))))
            .collect()
    }

    /// Reads each source, and compares what `show` makes of it.
    #[track_caller]
    fn read_as<M: Read<L>, L, V: PartialEq + Debug>(
        &self,
        sources: &[(&File, String)],
        expected: &V,
        show: impl Fn(M) -> V,
    ) {
        for (file, path) in sources {
            assert_eq!(
                &show(h5la::read(file, path).unwrap()),
                expected,
                "{path} as {}",
                std::any::type_name::<M>()
            );
        }
    }

    #[track_caller]
    fn read<M: Read<L> + PartialEq + Debug, L>(&self, sources: &[(&File, String)], expected: &M) {
        self.read_as(sources, expected, |found: M| found);
    }
}

#[test]
fn every_container_agrees_with_python_and_with_every_other() {
    let (made, (written, ours), claims) = (Scratch::new(), Scratch::file(), RefCell::default());
    python("conformance.py", &[&"make", &made.path]);
    let theirs = File::open(&made.path).unwrap();
    macro_rules! run {
        ($($type:ty),*) => {$(
            let suite = Suite { element: <$type>::NAME, theirs: &theirs, ours: &ours, claims: &claims };
            sparse::write::<$type>(&suite);
            dense::write::<$type>(&suite);
            dense::read::<$type>(&suite);
            sparse::read::<$type>(&suite);
        )*};
    }
    run!(
        i8,
        i16,
        i32,
        i64,
        isize,
        u8,
        u16,
        u32,
        u64,
        usize,
        f16,
        f32,
        f64,
        bool,
        Complex<f32>,
        Complex<f64>,
        Particle
    );
    drop(ours);

    let (claims, list) = (claims.into_inner(), written.path.with_extension("json"));
    std::fs::write(&list, serde_json::to_string(&claims).unwrap()).unwrap();
    assert_eq!(
        python("conformance.py", &[&"check", &written.path, &list]).trim(),
        format!("{} checked", claims.len())
    );
}

#[test]
fn strings_agree_with_python() {
    let ((written, ours), made) = (Scratch::file(), Scratch::new());
    let labels = ["", "a", "naïve", "日本語 ✓"];
    h5la::write(&ours, "str", "naïve").unwrap();
    h5la::write(&ours, "String", &"naïve".to_owned()).unwrap();
    h5la::write(&ours, "array", &labels).unwrap();
    h5la::write(&ours, "slice", &labels[..]).unwrap();
    WriteOptions::new()
        .gzip(4)
        .checksum()
        .write(&ours, "Vec", &labels.map(String::from).to_vec())
        .unwrap();
    h5la::write(&ours, "none", &Vec::<String>::new()).unwrap();
    drop(ours);
    python("conformance.py", &[&"strings", &written.path, &made.path]);

    let theirs = File::open(&made.path).unwrap();
    for name in ["variable", "fixed", "wide", "lzf", "zstd", "column"] {
        assert_eq!(h5la::read::<Vec<String>, _>(&theirs, name).unwrap(), labels, "{name}");
    }
    for name in ["ascii_1", "ascii_18", "ascii_256", "ascii_variable", "space_padded", "terminated"]
    {
        assert_eq!(h5la::read::<Vec<String>, _>(&theirs, name).unwrap(), ["A", "", "C"], "{name}");
    }
    for name in ["scalar", "one", "one_by_one"] {
        assert_eq!(h5la::read::<String, _>(&theirs, name).unwrap(), "naïve");
        assert_eq!(h5la::read_attribute::<String, _>(&theirs, name).unwrap(), "naïve");
    }
    for name in ["variable", "fixed"] {
        let picked: Vec<String> =
            h5la::ReadOptions::new().rows([3, 1, 1]).read(&theirs, name).unwrap();
        assert_eq!(picked, [labels[3], "a", "a"]);
    }
    common::fails(
        h5la::read::<Vec<String>, _>(&theirs, "latin1"),
        h5la::ErrorKind::Corrupt,
        &["at (1)", "caf\\xe9", "UTF-8"],
    );
}
