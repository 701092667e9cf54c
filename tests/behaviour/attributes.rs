//! Attributes, against hdf5-metno's own reading and writing.

use h5la::ErrorKind::{AlreadyExists, InvalidInput, NotFound, Type};
use h5la::WriteOptions;
use h5la::hdf5::types::VarLenUnicode;
use nalgebra::Matrix2x3;
use ndarray::array;

use crate::common::{Scratch, fails};

#[test]
fn matrices_are_row_major_in_both_directions() {
    let ((_scratch, file), matrix) = (Scratch::file(), Matrix2x3::new(1, 2, 3, 4, 5, 6));
    h5la::write_attribute(&file, "ours", &matrix).unwrap();
    assert_eq!(file.attr("ours").unwrap().read_2d::<i32>().unwrap(), array![[1, 2, 3], [4, 5, 6]]);

    let group = file.create_group("group").unwrap();
    group.new_attr_builder().with_data(&array![[1u8, 2, 3], [4, 5, 6]]).create("theirs").unwrap();
    assert_eq!(h5la::read_attribute::<Matrix2x3<i32>, _>(&group, "theirs").unwrap(), matrix);
    group.new_attr_builder().with_data(&[2.5]).create("one").unwrap();
    assert_eq!(h5la::read_attribute::<f32, _>(&group, "one").unwrap(), 2.5);
}

#[test]
fn replacing_keeps_the_old_value_until_the_new_is_whole() {
    let ((_scratch, file), replace) = (Scratch::file(), WriteOptions::new().replace());
    h5la::write_attribute(&file, "unit", "metre").unwrap();
    fails(
        h5la::write_attribute(&file, "unit", "foot"),
        AlreadyExists,
        &["attribute \"unit\"", "replace()"],
    );
    fails(replace.write_attribute(&file, "unit", "a\0"), InvalidInput, &["NUL"]);
    fails(replace.write_attribute(&file, "unit", &sprs::CsMat::<f64>::eye(1)), Type, &["dense"]);
    assert_eq!(
        file.attr("unit").unwrap().read_scalar::<VarLenUnicode>().unwrap().as_str(),
        "metre"
    );

    // Many attributes move libhdf5 to another way of storing them.
    (0..20)
        .for_each(|number| h5la::write_attribute(&file, &format!("n{number}"), &number).unwrap());
    replace.write_attribute(&file, "unit", &["foot", "inch"]).unwrap();
    assert_eq!(h5la::read_attribute::<Vec<String>, _>(&file, "unit").unwrap(), ["foot", "inch"]);
    assert_eq!(file.attr_names().unwrap().len(), 21);
    fails(h5la::read_attribute::<i32, _>(&file, "absent"), NotFound, &["attribute \"absent\""]);
}
