//! The validation of sparse arrays, against a plain model of what they mean.

use h5la::{File, Indices, ReadOptions};
use ndarray::{Array2, Axis};
use sprs::{CsMat, CsMatI};

use crate::Choices;
use crate::content::{Content, number_type};
use crate::samples::new_file;

const NAMES: [&str; 4] = ["m/shape", "m/indptr", "m/indices", "m/data"];

pub fn run(choices: &mut Choices) -> bool {
    let (is_csr, [lanes, across]) = (choices.one_in(2), [choices.below(7), choices.below(7)]);
    let (mut pointers, mut indices) = (vec![0], Vec::new());
    for _ in 0..lanes {
        indices.extend(choices.indices(across).into_iter().map(|index| index as i64));
        pointers.push(indices.len() as i64);
    }
    let data = indices.iter().map(|_| *choices.pick(&[1, 0, -3, 20])).collect();
    let shape = if is_csr { [lanes, across] } else { [across, lanes] };
    let mut arrays = [shape.map(|len| len as i64).to_vec(), pointers, indices, data];
    let changes = choices.below(3);
    for _ in 0..changes {
        let array = &mut arrays[choices.below(4)];
        let (place, number) = (choices.below(array.len() + 1), choices.number());
        match choices.below(4) {
            0 => array.insert(place, number),
            1 => array.truncate(place),
            _ => array.iter_mut().skip(place).take(1).for_each(|slot| *slot = number),
        }
    }

    let file = new_file();
    let format = if is_csr { "csr" } else { "csc" };
    h5la::write_attribute(&file.create_group("m").unwrap(), "format", format).unwrap();
    let mut has_integers = true;
    for (name, array) in NAMES.iter().zip(&mut arrays) {
        let datatype = number_type(choices);
        has_integers &= !datatype.to_descriptor().unwrap().to_string().contains("float");
        let content = Content::numbers(datatype, &[array.len()], array.clone());
        // libhdf5 clips what the type cannot hold.
        *array = content.save_as_dataset(choices, &file, name).unwrap().read_raw().unwrap();
    }
    let model = model(&arrays, is_csr);
    let read = compare(&file, shape, model.as_ref(), choices);
    assert!(read.is_ok() || changes > 0 || !has_integers, "{arrays:?} gave {read:?}");
    read.is_ok()
}

/// The matrix as scipy means it, if the arrays make one that is small.
fn model([shape, pointers, indices, data]: &[Vec<i64>; 4], is_csr: bool) -> Option<Array2<i128>> {
    let size = |&number: &i64| usize::try_from(number).ok().filter(|&size| size < 1000);
    let [rows, cols] = &shape[..] else { return None };
    let mut matrix = Array2::zeros([size(rows)?, size(cols)?]);
    for (lane, ends) in pointers.windows(2).enumerate() {
        for entry in size(&ends[0])?..size(&ends[1])? {
            let index = size(indices.get(entry)?)?;
            let place = if is_csr { [lane, index] } else { [index, lane] };
            *matrix.get_mut(place)? += i128::from(*data.get(entry)?);
        }
    }
    Some(matrix)
}

/// The outcome is that of reading the whole matrix.
fn compare(
    file: &File,
    shape: [usize; 2],
    model: Option<&Array2<i128>>,
    choices: &mut Choices,
) -> h5la::Result<()> {
    // Narrow indices refuse a shape that is valid but vast.
    if let Ok(narrow) = h5la::read::<CsMatI<i8, u16, i16>, _>(file, "m") {
        narrow.check_compressed_structure().unwrap();
    }
    let whole = h5la::read::<CsMatI<i64, u16, u16>, _>(file, "m");
    if let Ok(whole) = &whole {
        whole.check_compressed_structure().unwrap();
        if whole.rows().max(whole.cols()) < 1000 {
            assert_eq!(Some(&whole.to_dense().mapv(i128::from)), model);
        }
    }

    // A part may be sound where the whole is not.
    let [rows, cols] = shape.map(|extent| choices.indices(extent));
    let part = ReadOptions::new()
        .rows(Indices::from_iter(rows.clone()))
        .cols(Indices::from_iter(cols.clone()));
    let sparse = part.read::<CsMat<i64>, _>(file, "m").map(|sparse| {
        sparse.check_compressed_structure().unwrap();
        sparse.to_dense()
    });
    let parts = [sparse, part.read::<Array2<i64>, _>(file, "m")];
    if let [Ok(sparse), Ok(dense)] = &parts {
        assert_eq!(sparse, dense);
    }
    for (found, model) in parts.iter().flatten().zip(model.into_iter().cycle()) {
        assert_eq!(found.mapv(i128::from), model.select(Axis(0), &rows).select(Axis(1), &cols));
    }
    whole.map(drop)
}
