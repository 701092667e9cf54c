//! An exchange with a real column-major client.

use std::process::Command;

use h5la::{Order, ReadOptions};
use nalgebra::{DMatrix, dmatrix};

use crate::common::{Scratch, project};
use crate::files::unlocked;

#[test]
#[ignore = "needs a C++ compiler, pkg-config, libarmadillo-dev and libhdf5-dev"]
fn a_matrix_goes_to_armadillo_and_another_comes_back() {
    let scratch = Scratch::new();
    let client = scratch.path.with_file_name("client");
    let flags =
        Command::new("pkg-config").args(["--cflags", "--libs", "armadillo", "hdf5"]).output();
    let flags = String::from_utf8(flags.unwrap().stdout).unwrap();
    let mut compiler = Command::new("c++");
    compiler.arg(project("tests/formats/armadillo.cpp")).arg("-o").arg(&client);
    assert!(compiler.args(flags.split_whitespace()).status().unwrap().success());

    let file = unlocked().create(&scratch.path).unwrap();
    h5la::write(&file, "from_h5la", &dmatrix![1.0, 2.0, 3.0; 4.0, 5.0, 6.0]).unwrap();
    file.close().unwrap();
    assert!(Command::new(client).arg(&scratch.path).status().unwrap().success());

    let (file, options) =
        (unlocked().open(&scratch.path).unwrap(), ReadOptions::new().order(Order::ColumnMajor));
    let reply: DMatrix<f64> = options.read(&file, "from_armadillo").unwrap();
    assert_eq!(reply, dmatrix![10.0, 20.0, 30.0, 40.0; 50.0, 60.0, 70.0, 80.0]);
}
