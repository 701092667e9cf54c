//! The decoding of chunks: those of each filter that h5py writes, and of filters in any order.

use std::path::Path;

use h5la::ErrorKind::{Corrupt, Inexact, Unsupported};
use h5la::hdf5::plist::DatasetCreate;
use h5la::hdf5::{self, Dataset, h5check};
use h5la::{File, ReadOptions};
use hdf5_metno_sys::h5d::H5Dwrite_chunk;
use hdf5_metno_sys::h5p::{H5Pset_deflate, H5Pset_fletcher32, H5Pset_shuffle};
use nalgebra::DMatrix;
use ndarray::Array2;

use super::Run;
use crate::Choices;
use crate::content::{Content, number_type};
use crate::samples::{copy_of, image, new_file, python};

/// A dataset of two axes, and its first chunk as it was written.
struct Sample {
    file: File,
    name: String,
    stored: Vec<u8>,
    values: Array2<i64>,
    /// Whether a checksum covers all that is stored.
    is_checked: bool,
}

pub fn prepare(folder: &Path) -> Run {
    let path = folder.join("filters.h5");
    python("filters.py", &["make"], &path);
    let file = copy_of(&path);
    let names = file.group("smooth").unwrap().member_names().unwrap().into_iter();
    // libhdf5 runs scale-offset itself, and trusts its input.
    let samples: Vec<Sample> = names
        .filter(|name| !name.contains("scaleoffset"))
        .map(|name| Sample::new(&file, &format!("smooth/{name}"), name.contains("fletcher32")))
        .collect();
    Box::new(move |choices| match choices.one_in(2) {
        true => choices.pick(&samples).damage_and_read(choices),
        false => Sample::generate(choices).damage_and_read(choices),
    })
}

impl Sample {
    fn new(file: &File, name: &str, is_checked: bool) -> Self {
        let dataset = file.dataset(name).unwrap();
        let (chunk, shape) = (dataset.chunk().unwrap(), dataset.shape());
        let first =
            ReadOptions::new().rows(..chunk[0].min(shape[0])).cols(..chunk[1].min(shape[1]));
        let place = dataset.chunk_info(0).unwrap();
        let stored = image(file)[place.addr as usize..][..place.size as usize].to_vec();
        let values = first.read(file, name).unwrap();
        Self { file: file.clone(), name: name.into(), stored, values, is_checked }
    }

    /// A small dataset, whose chunks the input can spell out in full.
    fn generate(choices: &mut Choices) -> Self {
        let [shape, chunk] = [[(); 2]; 2].map(|axes| axes.map(|()| 1 + choices.below(6)));
        let creation = DatasetCreate::build().chunk(chunk).finish().unwrap();
        // hdf5-metno allows only the usual order.
        let mut unused = vec![0, 1, 2];
        for _ in 0..=choices.below(3) {
            let (id, filter) = (creation.id(), unused.remove(choices.below(unused.len())));
            // SAFETY: the lock is held, and the calls take no pointer.
            hdf5::sync::sync(|| unsafe {
                match filter {
                    0 => H5Pset_deflate(id, 1),
                    1 => H5Pset_shuffle(id),
                    _ => H5Pset_fletcher32(id),
                }
            });
        }
        let (file, values) =
            (new_file(), Array2::from_shape_fn(shape, |(row, col)| (row * 7 + col) as i64));
        let content =
            Content::numbers(number_type(choices), &shape, values.iter().copied().collect());
        content.save_with(&creation, &file, "m").unwrap();
        assert_eq!(h5la::read::<Array2<i64>, _>(&file, "m").unwrap(), values);
        Self::new(&file, "m", false)
    }

    fn damage_and_read(&self, choices: &mut Choices) -> bool {
        let (mut bytes, changes) = (self.stored.clone(), *choices.pick(&[1, 1, 1, 2, 6]));
        for _ in 0..changes {
            // Headers are where h5la has most to do.
            let end = if choices.one_in(2) { bytes.len() } else { bytes.len().min(32) };
            let place = choices.below(end);
            match choices.below(6) {
                0 => bytes.truncate(place + 1),
                1 => bytes.insert(place, choices.byte()),
                2 => {
                    let len = 1 + choices.below(100);
                    bytes.splice(place.., choices.bytes(len));
                }
                _ => bytes[place] = choices.byte(),
            }
        }
        let mask = if choices.one_in(8) { choices.below(8) as u32 } else { 0 };
        put_first_chunk(&self.file.dataset(&self.name).unwrap(), mask, &bytes);

        let (rows, cols) = self.values.dim();
        let first_row = choices.below(rows);
        let options = ReadOptions::new().rows(first_row..rows).cols(..cols);
        let _ = options.read::<DMatrix<i32>, _>(&self.file, &self.name);
        match options.read::<Array2<i64>, _>(&self.file, &self.name) {
            Ok(found) => {
                // A checksum of 32 bits is bound to notice only a change of one byte.
                let is_noticeable =
                    self.is_checked && changes == 1 && bytes.len() == self.stored.len();
                let must_be_right = mask == 0 && (bytes == self.stored || is_noticeable);
                let is_right = found == self.values.slice(ndarray::s![first_row.., ..]);
                assert!(is_right || !must_be_right, "{}", self.name);
                true
            }
            Err(error) => {
                let is_explained = [Corrupt, Unsupported, Inexact].contains(&error.kind());
                assert!(is_explained && (mask != 0 || bytes != self.stored), "{error:?}");
                false
            }
        }
    }
}

fn put_first_chunk(dataset: &Dataset, mask: u32, bytes: &[u8]) {
    // libhdf5 records the mask only if the size changes.
    for bytes in [&vec![0; bytes.len() + 1], bytes] {
        // SAFETY: the lock is held, and the origin has the dataset's two axes.
        h5check(hdf5::sync::sync(|| unsafe {
            H5Dwrite_chunk(
                dataset.id(),
                0,
                mask,
                [0, 0].as_ptr(),
                bytes.len(),
                bytes.as_ptr().cast(),
            )
        }))
        .unwrap();
    }
}
