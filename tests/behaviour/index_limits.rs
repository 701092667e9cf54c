//! Rows, columns and entries at each index limit, and one past it.

use h5la::ErrorKind::{InvalidInput, Overflow};
use h5la::mapper::{Sparse, SparseRef, SparseTraits, StorageRepresentation};
use h5la::{Orientation, WriteOptions};
use sprs::{CsMat, CsMatI, CsVec, CsVecI, TriMat, TriMatI};

use crate::common::{Scratch, fails};

const LIMIT: usize = u32::MAX as usize;

/// CSC arrays that no library has checked.
struct Unchecked<'a> {
    shape: [usize; 2],
    pointers: &'a [u64],
    indices: &'a [i16],
    values: &'a [u8],
}

impl StorageRepresentation<Self> for Unchecked<'_> {
    type Elem = u8;
    type Kind = Sparse;
}

impl SparseTraits<Self> for Unchecked<'_> {
    fn sparse(&self) -> SparseRef<'_, u8> {
        SparseRef::compressed(
            Orientation::Columns,
            self.shape,
            self.pointers,
            self.indices,
            self.values,
        )
    }
}

#[test]
fn rows_are_written_up_to_the_limit() {
    let (_scratch, file) = Scratch::file();
    let column = |rows: usize| CsVec::new(rows, vec![rows - 1], vec![1.5]);
    h5la::write(&file, "fits", &column(LIMIT)).unwrap();
    assert_eq!(file.dataset("fits/indices").unwrap().read_raw::<u32>().unwrap(), [u32::MAX - 1]);
    assert_eq!(h5la::read::<CsVec<f64>, _>(&file, "fits").unwrap(), column(LIMIT));
    fails(
        h5la::write(&file, "a/b", &column(LIMIT + 1)),
        Overflow,
        &["4294967296 rows", "at most 4294967295"],
    );
    fails(h5la::create_sparse::<f64>(&file, "a/b", LIMIT + 1), Overflow, &["rows"]);
    assert_eq!(file.member_names().unwrap(), ["fits"]);
}

/// At the limit, `indptr` alone is 16 GiB. So the guard is shown to pass by the error after it.
#[test]
fn columns_pass_the_guard_up_to_the_limit() {
    let (_scratch, file) = Scratch::file();
    let wide = |cols| Unchecked { shape: [1, cols], pointers: &[0], indices: &[], values: &[] };
    fails(
        h5la::write(&file, "m", &wide(LIMIT)),
        InvalidInput,
        &["1 pointers for 4294967295 lanes"],
    );
    fails(h5la::write(&file, "m", &wide(LIMIT + 1)), Overflow, &["4294967296 columns"]);
    fails(h5la::write(&file, "m", &TriMat::<f64>::new((1, LIMIT + 1))), Overflow, &["columns"]);
    assert!(file.is_empty());

    let mut writer = h5la::create_sparse::<u8>(&file, "m", 1).unwrap();
    writer.append_cols(&[7u8]).unwrap();
    fails(writer.append_cols(&TriMat::<u8>::new((1, LIMIT))), Overflow, &["4294967296 columns"]);
    writer.finish().unwrap();
    assert_eq!(h5la::read::<[[u8; 1]; 1], _>(&file, "m").unwrap(), [[7]]);
}

/// The arrays are address space that is never touched beyond its first page.
#[test]
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
fn entries_pass_the_guard_up_to_the_limit() {
    let (protection, flags) =
        (libc::PROT_READ, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE);
    // SAFETY: the mapping is zeros that stay mapped, and is as long as the longer slice.
    let (indices, values) = unsafe {
        let zeros = libc::mmap(std::ptr::null_mut(), 2 * (LIMIT + 1), protection, flags, -1, 0);
        assert_ne!(zeros, libc::MAP_FAILED);
        (
            std::slice::from_raw_parts(zeros.cast(), LIMIT + 1),
            std::slice::from_raw_parts(zeros.cast(), LIMIT + 1),
        )
    };
    let (_scratch, file) = Scratch::file();
    // With no rows, the first index is out of bounds. Chunks keep space from being reserved.
    let write = |entries: usize| {
        WriteOptions::new().gzip(1).write(
            &file,
            "m",
            &Unchecked { shape: [0, 1], pointers: &[0, entries as u64], indices, values },
        )
    };
    fails(write(LIMIT), InvalidInput, &["index 0"]);
    fails(write(LIMIT + 1), Overflow, &["4294967296 entries"]);
    assert!(file.is_empty());

    let mut writer = h5la::create_sparse::<u8>(&file, "m", 1).unwrap();
    writer.append_cols(&[7u8]).unwrap();
    let rest = Unchecked { shape: [1, 1], pointers: &[0, LIMIT as u64], indices, values };
    fails(writer.append_cols(&rest), Overflow, &["4294967296 entries"]);
}

#[test]
fn reading_guards_the_targets_types() {
    let ((_scratch, file), replace, max) =
        (Scratch::file(), WriteOptions::new().replace(), i16::MAX as usize);
    let store = |rows: usize, cols: usize, entries: usize| {
        let positions =
            (0..entries).map(|entry| (rows - 1 - entry % rows, cols - 1 - entry / rows));
        let (row_indices, col_indices) = positions.unzip();
        replace
            .write(
                &file,
                "m",
                &TriMat::from_triplets((rows, cols), row_indices, col_indices, vec![1u8; entries]),
            )
            .unwrap();
    };
    let narrow = || {
        h5la::read::<CsMatI<u8, i16>, _>(&file, "m")
            .inspect(|matrix| matrix.check_compressed_structure().unwrap())
    };

    store(max, 1, 1);
    assert_eq!(narrow().unwrap().indices(), [i16::MAX - 1]);
    store(max + 1, 1, 1);
    fails(narrow(), Overflow, &["32768 rows", "i16"]);
    fails(h5la::read::<CsVecI<u8, i16>, _>(&file, "m"), Overflow, &["rows"]);

    // sprs counts the pointers in their own type, which costs it one column.
    store(1, max - 1, 1);
    assert_eq!(narrow().unwrap().cols(), max - 1);
    store(1, max, 1);
    fails(narrow(), Overflow, &["32767 columns"]);
    assert_eq!(h5la::read::<TriMatI<u8, i16>, _>(&file, "m").unwrap().col_inds(), [i16::MAX - 1]);
    store(1, max + 1, 1);
    fails(h5la::read::<TriMatI<u8, i16>, _>(&file, "m"), Overflow, &["32768 columns"]);

    store(200, 200, max);
    assert_eq!(narrow().unwrap().nnz(), max);
    store(200, 200, max + 1);
    fails(narrow(), Overflow, &["32768 entries"]);
    assert_eq!(h5la::read::<CsMatI<u8, i16, i32>, _>(&file, "m").unwrap().nnz(), max + 1);
}

#[test]
fn a_mappers_broken_arrays_are_an_error() {
    let (_scratch, file) = Scratch::file();
    let write = |pointers, indices| {
        h5la::write(
            &file,
            "m",
            &Unchecked { shape: [100_000, 2], pointers, indices, values: &[1, 2] },
        )
    };
    fails(write(&[0, 9, 2], &[0, 1]), InvalidInput, &["pointer 1 is 9"]);
    fails(write(&[0, 1, 2], &[0, -1]), InvalidInput, &["index"]);
    assert!(file.is_empty());
    write(&[0, 0, 2], &[5, 5]).unwrap();
    assert_eq!(h5la::read::<CsMat<u8>, _>(&file, "m").unwrap().get(5, 1), Some(&3));
}
