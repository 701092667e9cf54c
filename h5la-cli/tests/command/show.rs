use h5la::hdf5::types::VarLenUnicode;
use h5la::{Complex, H5Vec, Order, WriteOptions};
use ndarray::{Array2, Array3};
use sprs::{CsMat, TriMat};

use crate::support::{Folder, with_counts};

/// The pixels of a PNG file, by row and column.
fn pixels(folder: &Folder, name: &str) -> Array2<[u8; 3]> {
    let bytes = std::io::Cursor::new(std::fs::read(folder.path(name)).unwrap());
    let mut reader = png::Decoder::new(bytes).read_info().unwrap();
    let mut content = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut content).unwrap();
    Array2::from_shape_vec(
        [frame.height as usize, frame.width as usize],
        content.as_chunks().0.to_vec(),
    )
    .unwrap()
}

const WHITE: [u8; 3] = [255; 3];

#[test]
fn shows_corners_names_and_figures() {
    with_counts().run(&["show", "in.h5"]).succeeds().prints(&[
        "cell0 cell1 cell2 cell3 … cell26 cell27 cell28 cell29",
        "gene0 0 0 0 0 … 0 28 0 0",
        "gene11 0 112 0 0 … 0 0 0 140",
        "min 0 max 140 mean 10.306 sum 3710",
        "non-zero 52 (14.4%)",
    ]);
}

#[test]
fn draws_a_spy_plot_the_right_way_up() {
    let (folder, mut entries) = (Folder::new(), TriMat::new((2, 4)));
    entries.add_triplet(0, 3, 1.0);
    entries.add_triplet(1, 0, 1.0);
    entries.add_triplet(1, 1, 0.0);
    h5la::write(&folder.create("a.h5"), "m", &entries).unwrap();
    let run = folder.run(&["show", "a.h5", "--png", "a.png"]).succeeds();
    let picture =
        "│            ████│\n│            ████│\n│████            │\n│████            │\n";
    assert!(run.stdout.contains(picture), "{}", run.stdout);
    let pixels = pixels(&folder, "a.png");
    assert_eq!(pixels.dim(), (512, 1024));
    for ((y, x), &pixel) in pixels.indexed_iter() {
        assert_eq!(pixel != WHITE, matches!((y / 256, x / 256), (0, 3) | (1, 0)));
    }
}

#[test]
fn surveys_a_matrix_of_many_tiles() {
    let (folder, side) = (Folder::new(), 1600);
    let file = folder.create("a.h5");
    let mut ramp = Array2::from_shape_fn([side, side], |(row, _)| row as f32);
    ramp.slice_mut(ndarray::s![..800, 800..]).fill(f32::NAN);
    WriteOptions::new()
        .order(Order::ColumnMajor)
        .chunk([100, 700])
        .write(&file, "ramp", &ramp)
        .unwrap();
    h5la::write(&file, "eye", &CsMat::<u8>::eye(2_500_000)).unwrap();
    drop(file);

    let run = folder.run(&["show", "a.h5", "ramp", "--png", "a.png"]).succeeds();
    run.prints(&[
        "min 0 max 1599 mean 932.83 sum 1791040000",
        "non-zero 2,559,200 (100%) NaN 640,000",
    ]);
    let heat = pixels(&folder, "a.png");
    let (top, bottom) = (heat[[0, 0]], heat[[799, 0]]);
    assert_eq!(
        [top, bottom],
        [0.0, 1.0].map(|level| colorous::VIRIDIS.eval_continuous(level).as_array())
    );
    assert_eq!([heat[[0, 799]], heat[[799, 799]]], [WHITE, bottom]);

    let run = folder.run(&["show", "a.h5", "eye", "--png", "a.png"]).succeeds();
    run.prints(&["non-zero 2,500,000 (4e-5%)"]);
    let spy = pixels(&folder, "a.png");
    let zoom = spy.nrows() / 611;
    assert!(spy.indexed_iter().all(|((y, x), &pixel)| (pixel != WHITE) == (y / zoom == x / zoom)));
}

#[test]
fn shows_every_rank_and_kind_of_value() {
    let folder = Folder::new();
    let file = folder.create("a.h5");
    h5la::write(&file, "scalar", &u64::MAX).unwrap();
    h5la::write(&file, "vector", &[true, false]).unwrap();
    h5la::write(&file, "complex", &[[Complex::new(3.0, -4.0)]]).unwrap();
    h5la::write(
        &file,
        "cube",
        &Array3::from_shape_fn([2, 2, 2], |(i, j, k)| (4 * i + 2 * j + k) as i8),
    )
    .unwrap();
    h5la::write(&file, "extremes", &[f64::MAX, f64::MIN, f64::INFINITY]).unwrap();
    h5la::write(&file, "nothing", &[f64::NAN]).unwrap();
    h5la::write(&file, "empty", &Array2::<f64>::zeros([0, 3])).unwrap();
    h5la::write(&file, "words", &["one", "two"]).unwrap();
    drop(file);
    let show = |path| folder.run(&["show", "a.h5", path]).succeeds();
    show("scalar").prints(&["18446744073709551615"]);
    show("vector").prints(&["0 true", "1 false", "non-zero 1 (50%)"]);
    show("complex").prints(&["0 3-4i", "magnitudes: min 5 max 5 mean 5 sum 5"]);
    show("cube").prints(&["[:, :, 0] 0 1", "1 4 6", "min 0 max 7 mean 3.5 sum 28"]);
    show("extremes").prints(&["non-zero 3 (100%) infinite 1", "mean -1.7977e308 ·░▒▓█ 1.7977e308"]);
    show("nothing").prints(&["non-zero 1 (100%) NaN 1"]);
    show("empty").prints(&["/empty: plain dense, 0 x 3 of f64, 0 B"]);
    show("words").prints(&["1 two"]);
    folder.run(&["show", "a.h5", "empty", "--png", "a.png"]).fails("no numbers to picture");
    folder.run(&["show", "a.h5", "cube", "--png", "./a.h5"]).fails("the file that is being read");
    assert_eq!(folder.names(), ["a.h5"]);
}

#[test]
fn structs_show_whole_and_convert_by_field() {
    #[derive(Clone, Copy, h5la::Element)]
    #[repr(C)]
    struct Pixel {
        depth: f32,
        count: i32,
        normal: [f32; 3],
    }
    let folder = Folder::new();
    let pixel =
        |(row, column)| Pixel { depth: row as f32 / 2.0, count: column as i32, normal: [0.0; 3] };
    let options = WriteOptions::new().order(Order::ColumnMajor);
    options.write(&folder.create("a.h5"), "image", &Array2::from_shape_fn([3, 2], pixel)).unwrap();
    folder.run(&["show", "a.h5"]).succeeds().prints(&[
        "1 {depth: 0.5, count: 0, normal: [f32; 3]} {depth: 0.5, count: 1, normal: [f32; 3]}",
    ]);
    folder.run(&["show", "a.h5", "image/depth"]).succeeds().prints(&["min 0 max 1 mean 0.5 sum 3"]);
    folder.run(&["convert", "a.h5", "a.mat"]).fails("/image/depth, /image/count");
    folder.run(&["convert", "a.h5", "a.mat", "--path", "image/count"]).succeeds();
    assert_eq!(
        h5la::read::<[[i32; 2]; 3], _>(&folder.open("a.mat"), "matrix").unwrap(),
        [[0, 1]; 3]
    );
}

#[test]
fn shows_a_table_of_strings() {
    let folder = Folder::new();
    let word = |(row, column)| format!("r{row}c{column}").parse::<VarLenUnicode>().unwrap();
    let words = Array2::from_shape_fn([12, 2], word);
    folder.create("a.h5").new_dataset_builder().with_data(&words).create("words").unwrap();
    folder.run(&["show", "a.h5", "words"]).succeeds().prints(&["0 r0c0 r0c1", "11 r11c0 r11c1"]);
}

#[test]
fn shows_the_schema_and_ends_of_a_vector() {
    #[derive(h5la::Record)]
    struct Sample {
        t: f64,
        label: String,
    }
    let folder = Folder::new();
    let file = folder.create("a.h5");
    let mut log = H5Vec::<Sample>::create(&file, "log").unwrap();
    (0..100)
        .for_each(|step| log.push(&Sample { t: step.into(), label: format!("s{step}") }).unwrap());
    log.close().unwrap();
    drop(file);
    let run = folder.run(&["show", "a.h5"]).succeeds();
    run.prints(&[
        "schema: {t: f64, label: string}",
        "0 {t: 0.0, label: \"s0\"}",
        "…",
        "99 {t: 99.0, label: \"s99\"}",
    ]);
    folder.run(&["convert", "a.h5", "a.mat"]).fails("only matrices convert");
}
