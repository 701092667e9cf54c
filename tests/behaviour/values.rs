//! Conversions between element types, and structs as elements.

use h5la::ErrorKind::{Inexact, Type};
use h5la::{Complex, Element, ReadOptions, WriteOptions, f16};

use crate::common::{Scratch, fails};

/// Each value at the edge of a type converts to just those types that hold it.
#[test]
fn integers_convert_exactly_or_not_at_all() {
    let ((_scratch, file), replace) = (Scratch::file(), WriteOptions::new().replace());
    let powers = [0, 1, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64].map(|power| 1i128 << power);
    for value in
        powers.into_iter().flat_map(|power| [power - 1, power, power + 1, -power, -power - 1])
    {
        macro_rules! from {
            ($($source:ty),*) => {$(
                if (value as $source) as i128 == value {
                    replace.write(&file, "v", &[value as $source; 33]).unwrap();
                    from!(@to i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);
                    let half = f16::from_f64(value as f64);
                    let found = h5la::read::<Vec<f16>, _>(&file, "v").ok();
                    assert_eq!(found, (half.is_finite() && half.to_f64() as i128 == value).then(|| vec![half; 33]), "{value} to f16");
                    assert_eq!(h5la::read::<Vec<bool>, _>(&file, "v").ok(), matches!(value, 0 | 1).then(|| vec![value == 1; 33]));
                }
            )*};
            (@to $($target:ty),*) => {$(
                let expected = ((value as $target) as i128 == value).then(|| vec![value as $target; 33]);
                assert_eq!(h5la::read::<Vec<$target>, _>(&file, "v").ok(), expected, "{value} to {}", stringify!($target));
            )*};
        }
        from!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);
    }
}

#[test]
fn special_floats_keep_their_meaning() {
    let (_scratch, file) = Scratch::file();
    h5la::write(&file, "special", &[f64::NEG_INFINITY, -0.0, f64::NAN]).unwrap();
    let narrow: [f32; 3] = h5la::read(&file, "special").unwrap();
    assert!(
        narrow[0] == f32::NEG_INFINITY
            && narrow[1].to_bits() == (-0f32).to_bits()
            && narrow[2].is_nan()
    );
    fails(
        ReadOptions::new().rows([2]).read::<Vec<i64>, _>(&file, "special"),
        Inexact,
        &["at (2)", "NaN"],
    );
    assert_eq!(h5la::read::<sprs::CsVec<f64>, _>(&file, "special").unwrap().indices(), [0, 2]);

    h5la::write(&file, "tenth", &0.1f64).unwrap();
    fails(h5la::read::<f32, _>(&file, "tenth"), Inexact, &["0.1 has no exact f32"]);
    assert_eq!(ReadOptions::new().lossy().read::<f32, _>(&file, "tenth").unwrap(), 0.1);
}

#[test]
fn bool_widens_to_numbers_and_real_to_complex() {
    let (_scratch, file) = Scratch::file();
    h5la::write(&file, "flags", &[true, false]).unwrap();
    assert_eq!(h5la::read::<[f64; 2], _>(&file, "flags").unwrap(), [1.0, 0.0]);
    assert_eq!(
        h5la::read::<[Complex<f32>; 2], _>(&file, "flags").unwrap(),
        [Complex::new(1.0, 0.0), Complex::new(0.0, 0.0)]
    );
}

#[derive(Element, Clone, Copy, Debug, PartialEq)]
#[repr(C)]
struct Padded {
    tag: u8,
    value: f64,
}

#[derive(Element, Clone, Copy, Debug, PartialEq)]
struct Wider<T> {
    value: T,
    tag: i32,
}

#[derive(Element, Clone, Copy, Debug, PartialEq)]
struct Nested([[Padded; 2]; 2], bool);

#[derive(Element, Clone, Copy, Debug, PartialEq)]
struct Phasor {
    re: f32,
    im: f32,
}

#[test]
fn padding_never_reaches_the_file() {
    let (scratch, file) = Scratch::file();
    let mut values = vec![Padded { tag: 0, value: 0.0 }; 10_000];
    // SAFETY: any bytes are a valid `Padded`.
    unsafe { values.as_mut_ptr().write_bytes(0xa5, values.len()) };
    values.iter_mut().for_each(|padded| (padded.tag, padded.value) = (1, 2.0));
    h5la::write(&file, "large", &values).unwrap();
    h5la::write(&file, "small", &values[..3]).unwrap();
    h5la::write_attribute(&file, "attribute", &values[..3]).unwrap();
    assert_eq!(file.dataset("large").unwrap().storage_size(), 9 * 10_000);
    drop(file);
    assert!(!std::fs::read(&scratch.path).unwrap().windows(4).any(|bytes| bytes == [0xa5; 4]));
}

#[test]
fn fields_match_by_name_and_none_is_dropped() {
    let (_scratch, file) = Scratch::file();
    let padded = |tag| Padded { tag, value: 0.5 };
    h5la::write(&file, "padded", &padded(3)).unwrap();
    assert_eq!(h5la::read::<Wider<f32>, _>(&file, "padded").unwrap(), Wider { value: 0.5, tag: 3 });
    fails(h5la::read::<Wider<i64>, _>(&file, "padded"), Inexact, &["0.5"]);
    fails(h5la::read::<Phasor, _>(&file, "padded"), Type, &["field \"tag\" would be lost"]);
    fails(
        h5la::read::<f64, _>(&file, "padded"),
        Type,
        &["expected elements of f64, found {tag: u8, value: f64}"],
    );

    let nested = Nested([[padded(1), padded(2)], [padded(3), padded(4)]], true);
    h5la::write(&file, "nested", &[nested; 2]).unwrap();
    assert_eq!(h5la::read::<Vec<Nested>, _>(&file, "nested").unwrap(), [nested; 2]);

    h5la::write(&file, "phasor", &Phasor { re: 1.0, im: 2.0 }).unwrap();
    assert_eq!(h5la::read::<Phasor, _>(&file, "phasor").unwrap(), Phasor { re: 1.0, im: 2.0 });
}

/// A conjugated view's memory holds the unconjugated values, so it must not compile.
#[test]
fn faers_adjoint_is_written_only_once_conjugated() {
    trait Unwritable<L> {
        fn check(&self) {}
    }
    impl<M> Unwritable<()> for M {}
    impl<M: h5la::Write<L>, L> Unwritable<(L,)> for M {}

    let (_scratch, file) = Scratch::file();
    let matrix = faer::mat![[Complex::new(1.0, 2.0), Complex::new(3.0, 4.0)]];
    // Ambiguous, and so a compile error, if the view were `Write`.
    matrix.adjoint().check();
    h5la::write(&file, "adjoint", &matrix.adjoint().to_owned()).unwrap();
    assert_eq!(
        h5la::read::<Vec<Complex<f64>>, _>(&file, "adjoint").unwrap(),
        [Complex::new(1.0, -2.0), Complex::new(3.0, -4.0)]
    );
}
