//! Whole files: values, labels, refusals, and what a failure leaves behind.

use std::ops::ControlFlow;

use h5la::{Complex, ElementType, ErrorKind, Export, File, Format, Labels, Order, WriteOptions};
use ndarray::{Array2, Array3, Axis};
use sprs::CsMat;

use crate::common::{Scratch, fails};
use crate::samples::*;

fn read(scratch: &Scratch, path: &str) -> Array2<i32> {
    h5la::read(&File::open(&scratch.path).unwrap(), path).unwrap()
}

fn files_beside(scratch: &Scratch) -> usize {
    std::fs::read_dir(scratch.path.parent().unwrap()).unwrap().count()
}

#[test]
fn values_and_labels_come_back_from_every_format() {
    for (format, path) in FORMATS {
        let export = Export::new(format)
            .row_labels(gene_labels())
            .col_names(numbered("cell", CELLS))
            .options(WriteOptions::new().replace());
        let (scratch, expected) = (Scratch::new(), array(GENES, CELLS));
        for source in 0..6 {
            match source {
                0 => export.write(&scratch.path, &expected).unwrap(),
                1 => export.write(&scratch.path, &matrix(GENES, CELLS)).unwrap(),
                2 => export.write(&scratch.path, &csr(GENES, CELLS)).unwrap(),
                3 => export.write(&scratch.path, &csr(GENES, CELLS).to_csc()).unwrap(),
                _ => stream(&export, &scratch.path, &expected, source == 4, 7),
            }
            assert_eq!(read(&scratch, path), expected, "{format} from source {source}");
            let file = File::open(&scratch.path).unwrap();
            let listing = h5la::list(&file).unwrap();
            assert_eq!((listing.matrices.len(), listing.main.as_deref()), (1, Some(path)));
            if format != Format::H5la {
                assert_eq!(listing.matrices[0].info.format, format);
            }
            let genes = h5la::row_annotations(&file, path).unwrap();
            assert_eq!((genes.labels().unwrap(), genes.other_keys()), (gene_labels(), vec![]));
            assert_eq!(h5la::col_names(&file, path).unwrap(), Some(numbered("cell", CELLS)));
        }
        assert_eq!(files_beside(&scratch), 1);
    }
}

#[test]
fn empty_matrices_keep_their_shape() {
    for (format, path) in FORMATS {
        for (rows, columns) in [(0, 0), (0, 5), (4, 0), (4, 5)] {
            let export = Export::new(format).row_names(numbered("r", rows));
            let (scratch, zeros) = (Scratch::new(), Array2::zeros((rows, columns)));
            for source in 0..4 {
                match source {
                    0 => export.write(&scratch.path, &zeros).unwrap(),
                    1 => export.write(&scratch.path, &CsMat::<i32>::zero((rows, columns))).unwrap(),
                    _ => stream(&export, &scratch.path, &zeros, source == 2, 3),
                }
                assert_eq!(read(&scratch, path), zeros, "{format} from source {source}");
                let names = h5la::row_names(&File::open(&scratch.path).unwrap(), path);
                assert_eq!(names.unwrap(), Some(numbered("r", rows)));
                std::fs::remove_file(&scratch.path).unwrap();
            }
        }
    }
}

#[test]
fn blocks_of_any_size_cross_bands_and_chunks() {
    // Over two bands, with blocks both smaller and larger than one.
    let source = array(2100, 2300);
    for (format, path) in [FORMATS[0], FORMATS[2], FORMATS[3]] {
        for block_len in [333, 2150] {
            let (scratch, options) = (Scratch::new(), WriteOptions::new().gzip(1).chunk([90, 70]));
            stream(&Export::new(format).options(options), &scratch.path, &source, false, block_len);
            assert!(read(&scratch, path) == source, "{format} in blocks of {block_len}");
        }
    }
}

#[test]
fn arrays_of_three_axes_stream_along_their_slowest() {
    let cube = Array3::from_shape_fn((2, 3, 4), |(i, j, k)| (100 * i + 10 * j + k) as i16);
    let column_major = WriteOptions::new().order(Order::ColumnMajor);
    for (export, axis) in [
        (Export::new(Format::Matlab), 2),
        (Export::new(Format::H5la), 0),
        (Export::new(Format::H5la).options(column_major), 2),
    ] {
        let scratch = Scratch::new();
        let mut writer =
            export.name("cube").create_dense(&scratch.path, [2, 3, 4], &ElementType::F32).unwrap();
        assert_eq!(writer.axis(), axis);
        cube.axis_iter(Axis(axis)).for_each(|sheet| writer.append(&sheet).unwrap());
        writer.finish().unwrap();
        let found: Array3<i16> = h5la::read(&File::open(&scratch.path).unwrap(), "cube").unwrap();
        assert_eq!(found, cube);
    }
}

#[test]
fn awkward_labels_survive() {
    for (format, path) in FORMATS.into_iter().filter(|(format, _)| *format != Format::Tenx) {
        let scratch = Scratch::new();
        Export::new(format).row_names(AWKWARD).write(&scratch.path, &array(5, 2)).unwrap();
        let names = h5la::row_names(&File::open(&scratch.path).unwrap(), path).unwrap();
        assert_eq!(names.unwrap(), AWKWARD, "{format}");
    }
}

#[test]
fn what_a_format_cannot_hold_leaves_no_file() {
    let scratch = Scratch::new();
    let (path, small) = (&scratch.path, array(2, 3));
    let [anndata, tenx, loom, matlab, _] = FORMATS.map(|(format, _)| Export::new(format));
    let complex = [[Complex::new(1.0, 2.0)]];
    fails(loom.write(path, &complex), ErrorKind::Convention, &["test.h5", "Loom", "Complex<f64>"]);
    fails(tenx.write(path, &complex), ErrorKind::Convention, &["10x", "Complex<f64>"]);
    fails(
        anndata.write(path, &Array3::<f32>::zeros((2, 2, 2))),
        ErrorKind::Convention,
        &["(2, 2, 2)"],
    );
    fails(anndata.write(path, "text"), ErrorKind::Type, &["matrix"]);
    fails(Export::new(Format::Biom).write(path, &small), ErrorKind::Unsupported, &["BIOM"]);
    fails(
        loom.clone().row_names(["a"]).write(path, &small),
        ErrorKind::Shape,
        &["1 row names", "(2, 3)"],
    );
    fails(loom.row_names(["a", "b\0"]).write(path, &small), ErrorKind::InvalidInput, &["NUL"]);
    fails(
        tenx.clone().row_names(["a", "é"]).write(path, &small),
        ErrorKind::Convention,
        &["ASCII", "é"],
    );
    let ids = Labels { ids: Some(numbered("id", 3)), ..Labels::default() };
    fails(tenx.clone().col_labels(ids).write(path, &small), ErrorKind::Convention, &["columns"]);
    fails(
        tenx.create_sparse(path, [1 << 31, 1], &ElementType::I32),
        ErrorKind::Overflow,
        &["rows"],
    );
    fails(matlab.clone().name("2nd").write(path, &small), ErrorKind::Convention, &["2nd"]);
    let zstd = matlab.clone().options(WriteOptions::new().zstd(1));
    fails(zstd.write(path, &small), ErrorKind::Convention, &["gzip"]);
    fails(
        tenx.write(path, &[[0, 1i64 << 40]]),
        ErrorKind::Inexact,
        &["test.h5", "(0, 1)", "1099511627776"],
    );
    let inexact = CsMat::new((1, 2), vec![0, 1], vec![1], vec![(1i64 << 53) + 1]);
    fails(matlab.write(path, &inexact), ErrorKind::Inexact, &["(0, 1)", "9007199254740993"]);
    fails(anndata.write(path.join("below"), &small), ErrorKind::Io, &["below"]);
    assert_eq!(files_beside(&scratch), 0);
}

#[test]
fn a_failure_leaves_the_old_file() {
    for (format, _) in FORMATS {
        let scratch = Scratch::new();
        let (path, source) = (&scratch.path, array(4, 4));
        std::fs::write(path, "precious").unwrap();
        fails(Export::new(format).write(path, &source), ErrorKind::AlreadyExists, &["replace()"]);

        let cancel = WriteOptions::new().replace().progress(|_| ControlFlow::Break(()));
        fails(
            Export::new(format).options(cancel).write(path, &csr(4, 4)),
            ErrorKind::Cancelled,
            &[],
        );

        let export = Export::new(format).options(WriteOptions::new().replace());
        let start = || export.create_dense(path, [4, 4], &ElementType::I32).unwrap();
        drop(start());
        let mut writer = start();
        fails(writer.append(&array(3, 3)), ErrorKind::Shape, &["(3, 3)", "(4, 4)"]);
        writer.append(&[1, 2, 3, 4]).unwrap();
        fails(writer.append(&source), ErrorKind::Shape, &["at 1"]);
        fails(writer.finish(), ErrorKind::Shape, &["only 1"]);

        let mut writer = start();
        writer.append(&[1, 2, 3, 4]).unwrap();
        let place = if writer.axis() == 0 { "(1, 2)" } else { "(2, 1)" };
        fails(writer.append(&[0.0, 0.0, 0.5, 0.0]), ErrorKind::Inexact, &["0.5", place]);
        fails(writer.finish(), ErrorKind::Io, &["earlier block"]);

        assert_eq!(std::fs::read_to_string(path).unwrap(), "precious");
        assert_eq!(files_beside(&scratch), 1);
    }
}

#[test]
fn a_file_that_appears_meanwhile_is_not_overwritten() {
    let scratch = Scratch::new();
    let writer = Export::new(Format::Loom).create_dense(&scratch.path, [3, 0], &ElementType::U8);
    std::fs::write(&scratch.path, "precious").unwrap();
    fails(writer.unwrap().finish(), ErrorKind::AlreadyExists, &[]);
    assert_eq!(std::fs::read_to_string(&scratch.path).unwrap(), "precious");
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new();
    std::fs::write(&scratch.path, "old").unwrap();
    std::fs::set_permissions(&scratch.path, PermissionsExt::from_mode(0o640)).unwrap();
    let export = Export::new(Format::Matlab).options(WriteOptions::new().replace());
    export.write(&scratch.path, &array(2, 3)).unwrap();
    assert_eq!(scratch.path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn streamed_anndata_has_indices_as_narrow_as_promised() {
    let export = Export::new(Format::AnnData);
    for (export, bytes) in [(export.clone(), 8), (export.max_entries(100), 4)] {
        let (scratch, shape) = (Scratch::new(), [50_000, 50_000]);
        let mut writer = export.create_sparse(&scratch.path, shape, &ElementType::F32).unwrap();
        writer.append(&CsMat::<f32>::zero(shape.into())).unwrap();
        writer.finish().unwrap();
        let file = File::open(&scratch.path).unwrap();
        for array in ["X/indices", "X/indptr"] {
            assert_eq!(h5la::inspect(&file, array).unwrap().element.size(), bytes);
        }
    }
}
