//! Datasets and attributes of any type, shape and values. They go past h5la, which would keep the
//! file valid.

use std::ffi::{CString, c_void};

use h5la::hdf5::plist::DatasetCreate;
use h5la::hdf5::types::{
    CompoundField, CompoundType, EnumMember, EnumType, H5Type, IntSize, TypeDescriptor,
    VarLenUnicode,
};
use h5la::hdf5::{
    self, Container, Dataspace, Datatype, Extents, Group, Location, Result, globals, h5check,
};
use hdf5_metno_sys::h5a::{H5Acreate2, H5Awrite};
use hdf5_metno_sys::h5d::{H5Dcreate2, H5Dwrite};
use hdf5_metno_sys::h5p::H5P_DEFAULT;
use hdf5_metno_sys::h5s::H5S_ALL;
use hdf5_metno_sys::h5t::H5Tcopy;

use crate::Choices;

/// What a file's strings and references are drawn from.
pub struct Vocabulary {
    pub words: Vec<String>,
    pub paths: Vec<String>,
}

enum Values {
    /// Never written.
    None,
    Numbers(Vec<i64>),
    Strings(Vec<CString>),
    /// As they are stored.
    Bytes(Vec<u8>),
}

pub struct Content {
    datatype: Datatype,
    extents: Extents,
    values: Values,
}

fn predefined(id: i64) -> Datatype {
    // SAFETY: the lock is held, and the copy has no other owner.
    hdf5::sync::sync(|| unsafe { hdf5::from_id(H5Tcopy(id)) }).unwrap()
}

pub fn number_type(choices: &mut Choices) -> Datatype {
    use globals::*;
    predefined(*choices.pick(&[
        *H5T_STD_I64LE,
        *H5T_STD_I32LE,
        *H5T_STD_U32LE,
        *H5T_STD_U64LE,
        *H5T_STD_I8LE,
        *H5T_STD_U8LE,
        *H5T_STD_I16LE,
        *H5T_STD_U16LE,
        *H5T_STD_I32BE,
        *H5T_STD_I64BE,
        *H5T_IEEE_F64LE,
        *H5T_IEEE_F32BE,
    ]))
}

/// A type for which any bytes are a valid content.
fn descriptor(choices: &mut Choices, words: &[String], depth: usize) -> TypeDescriptor {
    match choices.below(if depth < 3 { 11 } else { 8 }) {
        0 => bool::type_descriptor(),
        1 => f64::type_descriptor(),
        2 => h5la::f16::type_descriptor(),
        3 => i32::type_descriptor(),
        4 => u8::type_descriptor(),
        5 => h5la::Complex::<f32>::type_descriptor(),
        6 => TypeDescriptor::FixedAscii(1 + choices.below(20)),
        7 => {
            let members =
                (0..2).map(|value| EnumMember { name: choices.pick(words).clone(), value });
            TypeDescriptor::Enum(EnumType {
                members: members.collect(),
                size: IntSize::U2,
                signed: true,
            })
        }
        8 => TypeDescriptor::FixedArray(
            descriptor(choices, words, depth + 1).into(),
            1 + choices.below(3),
        ),
        _ => {
            let mut compound = CompoundType { fields: Vec::new(), size: 0 };
            for index in 0..1 + choices.below(3) {
                let (name, field) = (choices.pick(words), descriptor(choices, words, depth + 1));
                let offset = compound.size + choices.below(3);
                compound.size = offset + field.size();
                compound.fields.push(CompoundField::new(name, field, offset, index));
            }
            TypeDescriptor::Compound(compound)
        }
    }
}

impl Content {
    pub fn numbers(datatype: Datatype, shape: &[usize], values: Vec<i64>) -> Self {
        assert_eq!(shape.iter().product::<usize>(), values.len());
        Self { datatype, extents: shape.into(), values: Values::Numbers(values) }
    }

    /// `old_shape` is that of what this replaces, which gets it past the first checks.
    pub fn any(
        choices: &mut Choices,
        file: &Group,
        vocabulary: &Vocabulary,
        old_shape: &[usize],
    ) -> Result<Self> {
        const VAST: usize = 1 << 40;
        const MOST_VALUES: usize = 500;
        let mut shape = old_shape.to_vec();
        match choices.below(8) {
            0..4 => {}
            4 => shape.insert(choices.below(shape.len() + 1), *choices.pick(&[1, 0, 2, VAST])),
            5 if !shape.is_empty() => shape[0] = *choices.pick(&[shape[0] + 1, shape[0] / 2, VAST]),
            _ => shape = (0..choices.below(4)).map(|_| choices.below(5)).collect(),
        }
        let len = shape.iter().fold(1usize, |len, &extent| len.saturating_mul(extent));
        let extents = if choices.one_in(32) { Extents::Null } else { shape[..].into() };
        let (count, Vocabulary { words, paths }) = (len.min(MOST_VALUES), vocabulary);
        let (datatype, values) = match choices.below(10) {
            0..3 => (
                number_type(choices),
                Values::Numbers((0..count).map(|_| choices.number()).collect()),
            ),
            3..5 => {
                let mut string = |_| {
                    let word = choices.pick(words).as_bytes();
                    CString::new([word, if choices.one_in(16) { b"\xff" } else { b"" }].concat())
                        .unwrap()
                };
                (
                    Datatype::from_type::<VarLenUnicode>()?,
                    Values::Strings((0..count).map(&mut string).collect()),
                )
            }
            5 => {
                let width = *choices.pick(&[24, 3, 1]);
                let field = |_| choices.pick(words).bytes().chain([0; 24]).take(width);
                let bytes = Values::Bytes((0..count).flat_map(field).collect());
                (Datatype::from_descriptor(&TypeDescriptor::FixedUnicode(width))?, bytes)
            }
            6 => {
                let addresses =
                    (0..count).flat_map(|_| address(file, choices.pick::<String>(paths)));
                (predefined(*globals::H5T_STD_REF_OBJ), Values::Bytes(addresses.collect()))
            }
            kind => {
                let datatype = match kind {
                    7 => predefined(
                        *choices.pick(&[*globals::H5T_STD_B8LE, *globals::H5T_STD_B16BE]),
                    ),
                    _ => Datatype::from_descriptor(&descriptor(choices, words, 0))?,
                };
                let pattern = choices.bytes(8);
                let bytes = pattern.into_iter().cycle().take(count * datatype.size()).collect();
                (datatype, Values::Bytes(bytes))
            }
        };
        Ok(Self { datatype, extents, values: if len == count { values } else { Values::None } })
    }

    pub fn save_as_dataset(
        &self,
        choices: &mut Choices,
        file: &Group,
        path: &str,
    ) -> Result<Container> {
        let (shape, mut creation) = (self.extents.dims(), DatasetCreate::build());
        if !shape.is_empty() && (matches!(self.values, Values::None) || choices.one_in(3)) {
            creation.chunk(shape.iter().map(|_| 1 + choices.below(5)).collect::<Vec<_>>());
            if choices.one_in(2) {
                creation.deflate(1);
            }
        }
        self.save_with(&creation.finish()?, file, path)
    }

    /// A dataset with chunks can grow along every axis.
    pub fn save_with(
        &self,
        creation: &DatasetCreate,
        file: &Group,
        path: &str,
    ) -> Result<Container> {
        let extents = self.extents.clone();
        let extents = if creation.chunk().is_some() { extents.resizable() } else { extents };
        let (name, space) = (c_string(path), Dataspace::try_new(extents)?);
        // SAFETY: the lock is held, and `write` gives a value for each element.
        hdf5::sync::sync(|| unsafe {
            let (datatype, space, none) = (self.datatype.id(), space.id(), H5P_DEFAULT);
            let id = h5check(H5Dcreate2(
                file.id(),
                name.as_ptr(),
                datatype,
                space,
                none,
                creation.id(),
                none,
            ))?;
            let dataset = hdf5::from_id(id)?;
            self.write(|memory, values| H5Dwrite(id, memory, H5S_ALL, H5S_ALL, none, values))
                .map(|()| dataset)
        })
    }

    pub fn save_as_attribute(&self, owner: &Location, name: &str) -> Result<Container> {
        if matches!(self.values, Values::None) {
            return Err("an attribute is always stored whole".into());
        }
        let (name, space) = (c_string(name), Dataspace::try_new(self.extents.clone())?);
        // SAFETY: the lock is held, and `write` gives a value for each element.
        hdf5::sync::sync(|| unsafe {
            let (datatype, none) = (self.datatype.id(), H5P_DEFAULT);
            let id =
                h5check(H5Acreate2(owner.id(), name.as_ptr(), datatype, space.id(), none, none))?;
            let attribute = hdf5::from_id(id)?;
            self.write(|memory, values| H5Awrite(id, memory, values)).map(|()| attribute)
        })
    }

    fn write(&self, write: impl Fn(i64, *const c_void) -> i32) -> Result<()> {
        h5check(match &self.values {
            Values::None => 0,
            Values::Numbers(numbers) => write(*globals::H5T_NATIVE_INT64, numbers.as_ptr().cast()),
            Values::Bytes(bytes) => write(self.datatype.id(), bytes.as_ptr().cast()),
            Values::Strings(strings) => {
                let pointers: Vec<_> = strings.iter().map(|string| string.as_ptr()).collect();
                write(self.datatype.id(), pointers.as_ptr().cast())
            }
        })
        .map(drop)
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text).unwrap()
}

/// A reference to an object, which is null if there is none.
fn address(file: &Group, path: &str) -> [u8; 8] {
    let reference = file.reference::<hdf5::ObjectReference1>(path);
    // SAFETY: such a reference is a transparent wrapper of an address.
    reference.map_or([0; 8], |reference| unsafe { std::mem::transmute(reference) })
}
