//! Files that are damaged, or made to do harm.

use h5la::hdf5::types::VarLenUnicode;
use h5la::vectors::UntypedVec;
use h5la::{ErrorKind, File, Group, H5Vec, Result};
use nalgebra::DMatrix;

use crate::support::{Mode, Sample, Scratch, assert_error, samples};

fn replace<T: h5la::hdf5::H5Type>(file: &Group, path: &str, values: &[T]) {
    file.unlink(path).unwrap();
    file.new_dataset_builder().with_data(values).create(path).unwrap();
}

fn set_text(file: &Group, path: &str, text: &str) {
    file.unlink(path).unwrap();
    let dataset = file.new_dataset::<VarLenUnicode>().create(path).unwrap();
    dataset.write_scalar(&text.parse::<VarLenUnicode>().unwrap()).unwrap();
}

fn set_count(file: &Group, count: i64) {
    file.dataset("log/metadata/count").unwrap().write_scalar(&count).unwrap();
}

#[test]
fn a_corrupt_layout_is_refused_on_opening() {
    use ErrorKind::*;
    type Damage = fn(&File);
    let cases: [(Damage, ErrorKind, &str); 11] = [
        (|file| set_count(file, 6), Corrupt, "field `t`"),
        (|file| set_count(file, -1), Corrupt, "count"),
        (|file| replace(file, "log/metadata/count", &[1i64, 2]), Corrupt, "count"),
        (|file| file.unlink("log/data/label").unwrap(), Corrupt, "label"),
        (|file| drop(file.create_group("log/data/t/extra")), Corrupt, "extra"),
        (|file| replace(file, "log/data/t/values", &[0f32; 5]), Type, "field `t`"),
        (|file| replace(file, "log/data/position/values", &[0f64; 5]), Corrupt, "field `position`"),
        (
            |file| replace(file, "log/data/readings/stops", &[0i64, 1, 3, 6, 11]),
            Corrupt,
            "field `readings`",
        ),
        (|file| replace(file, "log/data/readings/stops", &[0i64, 1, 3, 6, -1]), Corrupt, "stops"),
        (|file| set_text(file, "log/metadata/format_name", "other"), Type, "not an H5Vec"),
        (
            |file| file.dataset("log/metadata/format_version").unwrap().write_scalar(&2).unwrap(),
            Unsupported,
            "version 2",
        ),
    ];
    for (damage, kind, text) in cases {
        let scratch = Scratch::new();
        let file = scratch.create();
        H5Vec::<Sample>::copy(&file, "log", samples(0..5)).unwrap();
        damage(&file);
        assert_error(H5Vec::<Sample>::open(&file, "log"), kind, text);
    }
}

#[test]
fn invalid_values_are_errors_when_read() -> Result<()> {
    type Row = (Vec<u8>, char, Mode, Option<u8>, DMatrix<u8>, sprs::CsMat<f64>);
    let row: Row =
        (vec![1, 2], 'a', Mode::Idle, Some(1), DMatrix::zeros(2, 2), sprs::CsMat::eye_csc(2));
    let cases: [(&str, &[i64], &str); 8] = [
        ("1/stops", &[5, 4], "stops"),
        ("2/values", &[0xd800, 97], "character"),
        ("3/values", &[2, 0], "variant"),
        ("4/stops", &[2, 2], "optional"),
        ("5/shape", &[1 << 40, 1 << 40, 2, 2], "shape"),
        ("5/shape", &[-2, -2, 2, 2], "shape"),
        ("6/indices", &[0, 2, 0, 1], "field `6`"),
        ("6/indptr/values", &[0, 9, 2, 0, 1, 2], "indptr"),
    ];
    for (path, values, text) in cases {
        let scratch = Scratch::new();
        let file = scratch.create();
        H5Vec::<Row>::copy(&file, "log", [&row, &row])?;
        file.dataset(&format!("log/data/{path}"))?.write_raw(values)?;
        assert_error(H5Vec::<Row>::open(&file, "log")?.to_vec(), ErrorKind::Corrupt, text);
        assert_error(H5Vec::<Row>::open(&file, "log")?.get(0), ErrorKind::Corrupt, text);
    }
    Ok(())
}

#[test]
fn a_torn_tail_opens_at_the_count_and_is_replaced() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    H5Vec::<Sample>::copy(&file, "log", samples(0..8))?;
    set_count(&file, 3);
    let mut log = H5Vec::<Sample>::open(&file, "log")?;
    assert_eq!(log.to_vec()?, samples(0..3));
    log.extend(samples(21..23))?;
    log.close()?;
    assert_eq!(
        H5Vec::<Sample>::open(&file, "log")?.to_vec()?,
        [samples(0..3), samples(21..23)].concat()
    );
    assert_eq!(file.dataset("log/data/label/values")?.shape(), [5]);
    assert_eq!(file.dataset("log/data/readings/values")?.shape(), [6]);
    Ok(())
}

#[test]
fn a_spare_chunk_that_is_also_a_column_is_not_written() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    h5la::VecOptions::new().gzip(1).copy::<(u8, u8), _>(&file, "log", [(1, 2)])?;
    let spare = "log/metadata/h5la_recovery/tails/1/values";
    file.unlink(spare)?;
    file.link_hard("log/data/2/values", spare)?;
    H5Vec::<(u8, u8)>::open(&file, "log")?.push(&(3, 4))?;
    assert_eq!(H5Vec::<(u8, u8)>::open(&file, "log")?.to_vec()?, [(1, 2), (3, 4)]);
    Ok(())
}

#[test]
fn sizes_that_the_file_cannot_hold_are_refused_quickly() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    H5Vec::<f64>::create(&file, "log")?;
    file.dataset("log/data/values")?.resize(1 << 40)?;
    set_count(&file, 1 << 40);
    assert_error(H5Vec::<f64>::open(&file, "log"), ErrorKind::Limit, "file");

    file.unlink("log")?;
    H5Vec::<Vec<()>>::copy(&file, "log", [vec![()]])?;
    file.dataset("log/data/stops")?.write_raw(&[1i64 << 60])?;
    assert_error(UntypedVec::open(&file, "log"), ErrorKind::Limit, "constants");

    file.unlink("log")?;
    H5Vec::<()>::create(&file, "log")?;
    set_count(&file, 1 << 60);
    assert_error(H5Vec::<()>::open(&file, "log")?.to_vec(), ErrorKind::Limit, "memory");
    Ok(())
}

#[test]
fn cycles_and_deep_nesting_end() -> Result<()> {
    let scratch = Scratch::new();
    let file = scratch.create();
    let relink = |target: &str, link: &str| {
        file.unlink(link).unwrap();
        file.link_hard(target, link).unwrap();
    };
    H5Vec::<(u8, u8)>::create(&file, "cycle")?;
    relink("cycle/metadata/schema", "cycle/metadata/schema/children/1");
    relink("cycle/data", "cycle/data/1");
    assert_error(UntypedVec::open(&file, "cycle"), ErrorKind::Corrupt, "twice");

    H5Vec::<(u8, u8)>::create(&file, "shared")?;
    relink("shared/data/1/values", "shared/data/2/values");
    assert_error(H5Vec::<(u8, u8)>::open(&file, "shared"), ErrorKind::Corrupt, "twice");

    H5Vec::<u8>::create(&file, "soft")?;
    file.unlink("soft/data")?;
    file.link_soft("/soft/data", "soft/data")?;
    assert!(UntypedVec::open(&file, "soft").is_err());

    H5Vec::<u8>::create(&file, "external")?;
    file.unlink("external/data")?;
    file.link_external("other.h5", "/data", "external/data")?;
    assert_error(UntypedVec::open(&file, "external"), ErrorKind::External, "another file");

    for level in 0..40 {
        H5Vec::<(u8,)>::create(&file, &level.to_string())?;
    }
    for level in 0..39 {
        let next = level + 1;
        relink(&format!("{next}/metadata/schema"), &format!("{level}/metadata/schema/children/1"));
        relink(&format!("{next}/data"), &format!("{level}/data/1"));
    }
    assert_error(UntypedVec::open(&file, "0"), ErrorKind::Limit, "32 deep");
    assert!(UntypedVec::open(&file, "8")?.is_empty());
    Ok(())
}
