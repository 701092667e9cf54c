//! Recognition of layouts that seeded mutations have damaged: an error or a sound result.

use fastrand::Rng;
use h5la::hdf5::{Group, Location, LocationType};
use h5la::storage::Node;
use h5la::{File, ReadOptions, WriteOptions};
use ndarray::ArrayD;
use sprs::CsMat;

use crate::files::{SAVED, copy_of, unlocked};
use crate::samples::matrix;

const NUMBERS: [i64; 9] = [0, 1, 2, 3, 45, -1, 1 << 31, 1 << 40, i64::MAX];
const WORDS: [&str; 12] = [
    "",
    "csr",
    "csr_matrix",
    "csc_matrix",
    "categorical",
    "nullable-integer",
    "char",
    "cell",
    "logical",
    "struct",
    "/",
    "_index",
];
const MARKS: [&str; 9] = [
    "encoding-type",
    "shape",
    "dims",
    "_index",
    "categories",
    "h5sparse_format",
    "MATLAB_class",
    "MATLAB_empty",
    "MATLAB_sparse",
];

fn objects(group: &Group, found: &mut Vec<String>) {
    for name in group.member_names().unwrap() {
        found.push(format!("{}/{name}", group.name().trim_end_matches('/')));
        if group.loc_type_by_name(&name).is_ok_and(|kind| kind == LocationType::Group) {
            objects(&group.group(&name).unwrap(), found);
        }
    }
}

fn numbers(rng: &mut Rng) -> ArrayD<i64> {
    let shape: Vec<usize> = (0..rng.usize(..3)).map(|_| rng.usize(..4)).collect();
    ArrayD::from_shape_simple_fn(shape, || NUMBERS[rng.usize(..NUMBERS.len())])
}

fn mutate_attribute(owner: &Location, rng: &mut Rng) -> h5la::Result<()> {
    let own = rng.choice(owner.attr_names()?).filter(|_| rng.u8(..4) > 0);
    let (name, replace) =
        (own.unwrap_or_else(|| rng.choice(MARKS).unwrap().into()), WriteOptions::new().replace());
    match rng.u8(..3) {
        0 => Ok(owner.delete_attr(&name)?),
        1 => replace.write_attribute(owner, &name, &numbers(rng)),
        _ => replace.write_attribute(owner, &name, rng.choice(WORDS).unwrap()),
    }
}

/// Goes past `h5la::write`, which would keep the file valid.
fn mutate(file: &File, paths: &[String], rng: &mut Rng) -> h5la::Result<()> {
    let (path, other) = (rng.choice(paths).unwrap().as_str(), rng.choice(paths).unwrap());
    let choice = rng.u8(..9);
    if choice < 3 {
        return mutate_attribute(&Node::new(file).open(path)?.to_location()?, rng);
    }
    let old = file.dataset(path).and_then(|dataset| dataset.read_dyn::<i64>());
    file.unlink(path)?;
    let values = match (choice, old) {
        (3, _) => return Ok(file.link_hard(other, path)?),
        (4, _) => return Ok(file.link_soft(other, path)?),
        (5, _) => return Ok(file.create_group(path).map(drop)?),
        (6, _) => return Ok(()),
        (7, Ok(mut old)) if !old.is_empty() => {
            *old.iter_mut().nth(rng.usize(..4)).ok_or(h5la::hdf5::Error::from("short"))? =
                rng.choice(NUMBERS).unwrap();
            old
        }
        _ => numbers(rng),
    };
    Ok(file.new_dataset_builder().with_data(&values).create(path).map(drop)?)
}

/// Returns how many matrices could be read.
fn read_everything(file: &File, paths: &[String]) -> usize {
    let mut readable = 0;
    for entry in h5la::list(file).unwrap().matrices {
        let (path, shape) = (&entry.path, &entry.info.shape);
        // A damaged shape may be vast and yet valid.
        let corner = |axis: usize| 0..shape.get(axis).map_or(1, |&extent| extent.min(50));
        let options = ReadOptions::new().rows(corner(0)).cols(corner(1));
        if let Ok(sparse) = options.read::<CsMat<f64>, _>(file, path) {
            sparse.check_compressed_structure().unwrap();
            assert_eq!(sparse.shape(), (corner(0).len(), corner(1).len()), "{path}");
            readable += 1;
        }
        for (axis, annotations) in
            [options.row_annotations(file, path), options.col_annotations(file, path)]
                .into_iter()
                .enumerate()
        {
            let Ok(annotations) = annotations else { continue };
            for column in
                annotations.keys().into_iter().filter_map(|key| annotations.column(key).ok())
            {
                assert_eq!(column.into_strings().len(), corner(axis).len(), "{path}");
            }
        }
    }
    for path in paths {
        let _ = h5la::read::<Vec<String>, _>(file, path);
    }
    readable
}

#[test]
fn damaged_layouts_never_panic() {
    let rounds = std::env::var("H5LA_FUZZ_ROUNDS").map_or(20, |rounds| rounds.parse().unwrap());
    let mut names: Vec<_> =
        SAVED.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    let (mut readable, mut damaged) = (0, 0);
    for (name, seed) in names.iter().flat_map(|name| (0..rounds).map(move |seed| (name, seed))) {
        println!("{name:?}, seed {seed}");
        let ((scratch, file), mut paths) = (copy_of(name.to_str().unwrap()), Vec::new());
        objects(&file, &mut paths);
        let mut rng = Rng::with_seed(seed);
        // An earlier mutation may have removed what a later one picks.
        damaged +=
            (0..2 + paths.len() / 10).filter(|_| mutate(&file, &paths, &mut rng).is_ok()).count();
        // Else libhdf5 would reuse the space of deleted objects that references still lead to.
        drop(file);
        readable += read_everything(&unlocked().open(&scratch.path).unwrap(), &paths);
        let file = unlocked().open_rw(&scratch.path).unwrap();
        for path in ["layers/new", "obsm/new", "col_graphs/new", "record/new", "mixed_cells"] {
            let _ = WriteOptions::new().replace().write(&file, path, &matrix(3, 4));
        }
    }
    assert!(readable > names.len() && damaged > names.len(), "{readable} read, {damaged} damaged");
}
