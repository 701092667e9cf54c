//! Dense matrices. "Own" is the order of the matrix's library, and "other" the opposite one.

use h5la::hdf5::H5Type;
use h5la::{Complex, Element, File, Order, Read, Write, WriteOptions};
use nalgebra::DMatrix;
use ndarray::{Array2, ArrayView2, ShapeBuilder};
use serde_json::json;

use crate::common::{Peer, is_selected, print_row};
use crate::{Bench, weight};

pub trait Number: Element + H5Type + nalgebra::Scalar {
    fn new(value: f64) -> Self;
    fn real(self) -> f64;
}

macro_rules! numbers {
    ($($type:ty, $value:ident => $new:expr, $real:expr;)*) => {$(
        impl Number for $type {
            fn new($value: f64) -> Self {
                $new
            }

            fn real(self) -> f64 {
                let $value = self;
                $real
            }
        }
    )*};
}

numbers! {
    f32, value => value as f32, value.into();
    f64, value => value, value;
    Complex<f64>, value => Complex::new(value, 1.0 - value), value.re;
}

/// A library's matrix, with the conversions that a user of hdf5-metno would write for it.
trait Library<T>: Sized {
    const ORDER: Order;

    /// The matrix with its axes in the order of its memory.
    fn memory(&self) -> ArrayView2<'_, T>;
    /// Takes over an array in standard layout as that memory.
    fn from_memory(memory: Array2<T>) -> Self;
}

impl<T: Number> Library<T> for Array2<T> {
    const ORDER: Order = Order::RowMajor;

    fn memory(&self) -> ArrayView2<'_, T> {
        self.view()
    }

    fn from_memory(memory: Array2<T>) -> Self {
        memory
    }
}

impl<T: Number> Library<T> for DMatrix<T> {
    const ORDER: Order = Order::ColumnMajor;

    fn memory(&self) -> ArrayView2<'_, T> {
        ArrayView2::from_shape((self.ncols(), self.nrows()), self.as_slice()).unwrap()
    }

    fn from_memory(memory: Array2<T>) -> Self {
        Self::from_vec(memory.ncols(), memory.nrows(), memory.into_raw_vec_and_offset().0)
    }
}

impl<T: Number> Library<T> for faer::Mat<T> {
    const ORDER: Order = Order::ColumnMajor;

    fn memory(&self) -> ArrayView2<'_, T> {
        let shape = (self.ncols(), self.nrows()).strides((self.col_stride() as usize, 1));
        // SAFETY: these are the matrix's own shape and strides.
        unsafe { ArrayView2::from_shape_ptr(shape, self.as_ptr()) }
    }

    fn from_memory(memory: Array2<T>) -> Self {
        Self::from_fn(memory.ncols(), memory.nrows(), |row, col| memory[[col, row]])
    }
}

#[derive(Clone, Copy)]
pub enum Data {
    /// A smooth field with noise, quantised as an instrument would.
    Measured,
    /// Every bit of the mantissa is random.
    Noise,
    /// A smooth field rounded to one decimal, all of whose bytes have short repeats.
    Rounded,
    /// Small counts, mostly zero.
    Counts,
}

pub fn values<T: Number>(shape: [usize; 2], data: Data) -> Array2<T> {
    let mut rng = fastrand::Rng::with_seed(1);
    Array2::from_shape_fn(shape, |(row, col)| {
        T::new(match data {
            Data::Measured => {
                ((1000.0
                    + 500.0 * (row as f64 / 300.0 + col as f64 / 170.0).sin()
                    + 8.0 * rng.f64())
                    * 4.0)
                    .round()
                    / 4.0
            }
            Data::Noise => rng.f64(),
            Data::Rounded => {
                ((row as f64 / 50.0).sin() * (col as f64 / 70.0).cos() * 1e3).round() / 10.0
            }
            Data::Counts => (-rng.f64().max(1e-9).ln() / 2.0).floor(),
        })
    })
}

fn transposed<T: Number>(memory: ArrayView2<T>) -> Array2<T> {
    // nalgebra's transposition is the faster of the two that a user has at hand.
    let packed = memory.as_standard_layout();
    let columns = nalgebra::DMatrixView::from_slice(
        packed.as_slice().unwrap(),
        memory.ncols(),
        memory.nrows(),
    )
    .transpose();
    Array2::from_shape_vec([memory.ncols(), memory.nrows()], columns.data.into()).unwrap()
}

fn write_by_hand<T: Number>(file: &File, stored: ArrayView2<T>, gzip: bool) {
    let chunk = stored.shape().iter().map(|&extent| extent.min(362)).collect::<Vec<_>>();
    let builder = if gzip {
        file.new_dataset_builder().chunk(chunk).shuffle().deflate(4)
    } else {
        file.new_dataset_builder()
    };
    builder.with_data(&stored.as_standard_layout()).create("m").unwrap();
}

fn case<M, T, W, R>(bench: &mut Bench, label: &str, shape: [usize; 2], data: Data, modes: &[&str])
where
    M: Library<T> + Write<W> + Read<R>,
    T: Number,
{
    let label = |mode: &str, direction: &str| {
        format!("{label} {} x {}, {direction} {mode}", shape[0], shape[1])
    };
    let is_wanted =
        |mode: &&&str| is_selected(&label(mode, "write")) || is_selected(&label(mode, "read"));
    if !modes.iter().any(|mode| is_wanted(&mode)) {
        return;
    }
    let matrix = M::from_memory(values(
        if M::ORDER == Order::RowMajor { shape } else { [shape[1], shape[0]] },
        data,
    ));
    for &mode in modes.iter().filter(is_wanted) {
        let (other, gzip) = (mode == "other order", mode == "gzip");
        let order = if other == (M::ORDER == Order::RowMajor) {
            Order::ColumnMajor
        } else {
            Order::RowMajor
        };
        let options =
            if gzip { WriteOptions::new().gzip(4) } else { WriteOptions::new().order(order) };
        let stored = if other { matrix.memory().reversed_axes() } else { matrix.memory() };
        bench.prepare(|file| options.write(file, "m", &matrix).unwrap());
        let peer = |name, seconds, target| Peer { name, seconds, target };

        if is_selected(&label(mode, "write")) {
            let check = |bench: &Bench| {
                assert!(bench.written().dataset("m").unwrap().read_2d::<T>().unwrap() == stored);
                bench.written().size() as f64
            };
            let (ours, size) =
                (bench.write(|file| options.write(file, "m", &matrix).unwrap()), check(bench));
            let by_hand = bench.write(|file| match other {
                true => write_by_hand(file, transposed(matrix.memory()).view(), false),
                false => write_by_hand(file, stored, gzip),
            });
            let by_hand_size = check(bench);
            let h5py = bench.python(
                "dense_write",
                json!({"output": bench.output, "other": other, "gzip": gzip}),
                None,
            );
            let growth = 100.0 * (size / check(bench).min(by_hand_size) - 1.0);
            let label = label(mode, "write")
                + &if gzip { format!(" (file {growth:+.1}%)") } else { String::new() };
            let target = if gzip {
                4.0
            } else if other {
                2.0
            } else {
                1.2
            };
            print_row(
                &label,
                ours,
                &[peer("by hand", by_hand, target), peer("h5py", h5py, target)],
            );
        }

        if is_selected(&label(mode, "read")) {
            let checked = |(seconds, read): (f64, M)| {
                assert!(read.memory() == matrix.memory());
                seconds
            };
            let ours = checked(bench.read(|file| h5la::read(file, "m").unwrap()));
            let by_hand = checked(bench.read(|file| {
                let stored = file.dataset("m").unwrap().read_2d().unwrap();
                M::from_memory(if other { transposed(stored.view()) } else { stored })
            }));
            let fingerprint = Some(
                stored
                    .indexed_iter()
                    .map(|((row, col), value)| weight(row, col) * value.real())
                    .sum(),
            );
            let target = if gzip {
                7.0
            } else if other {
                3.0
            } else {
                1.5
            };
            let mut peers = vec![
                peer("by hand", by_hand, target),
                peer(
                    "h5py",
                    bench.python("dense_read", json!({"other": other}), fingerprint),
                    target,
                ),
            ];
            // hidefix has no complex type.
            if gzip && T::element_type().is_float() {
                peers.push(peer("hidefix crate", bench.hidefix(fingerprint), 4.0));
                peers.push(peer(
                    "hidefix wheel",
                    bench.python("hidefix_read", json!({}), fingerprint),
                    4.0,
                ));
            }
            print_row(&label(mode, "read"), ours, &peers);
        }
    }
}

pub fn run(bench: &mut Bench) {
    let (all, plain) =
        (&["own order", "other order", "gzip"][..], &["own order", "other order"][..]);
    case::<DMatrix<f64>, _, _, _>(bench, "nalgebra f64", [4000, 4000], Data::Measured, all);
    case::<Array2<f32>, _, _, _>(bench, "ndarray f32", [5003, 4999], Data::Measured, all);
    case::<faer::Mat<Complex<f64>>, _, _, _>(
        bench,
        "faer c64",
        [2501, 3001],
        Data::Measured,
        plain,
    );
    case::<Array2<f64>, _, _, _>(bench, "ndarray f64 tall", [4_000_000, 3], Data::Measured, plain);
    case::<DMatrix<f32>, _, _, _>(bench, "nalgebra f32 wide", [50, 400_000], Data::Measured, plain);
    case::<faer::Mat<f64>, _, _, _>(bench, "faer f64 wide", [5, 2_000_000], Data::Measured, plain);
    case::<DMatrix<f64>, _, _, _>(
        bench,
        "nalgebra f64 aligned",
        [4096, 4096],
        Data::Measured,
        &["other order"],
    );
    case::<Array2<f64>, _, _, _>(bench, "ndarray f64 noise", [2000, 2000], Data::Noise, &["gzip"]);
    case::<Array2<f64>, _, _, _>(
        bench,
        "ndarray f64 rounded",
        [2000, 2000],
        Data::Rounded,
        &["gzip"],
    );
    case::<DMatrix<f32>, _, _, _>(
        bench,
        "nalgebra f32 counts",
        [3000, 5000],
        Data::Counts,
        &["gzip"],
    );
    case::<DMatrix<f64>, _, _, _>(bench, "nalgebra f64 medium", [1000, 1000], Data::Measured, all);
    case::<Array2<f64>, _, _, _>(bench, "ndarray f64 small", [100, 100], Data::Measured, all);
    case::<DMatrix<f64>, _, _, _>(
        bench,
        "nalgebra f64 1 GB",
        [12_650, 10_000],
        Data::Measured,
        plain,
    );
}
