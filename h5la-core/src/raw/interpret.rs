//! Working out what a stored datatype means.

use std::sync::{Arc, LazyLock};

use hdf5_metno::globals::{
    H5T_NATIVE_B8, H5T_NATIVE_B16, H5T_NATIVE_B32, H5T_NATIVE_B64, H5T_NATIVE_DOUBLE,
    H5T_NATIVE_INT,
};
use hdf5_metno_sys::h5t::*;

use super::{Datatype, Spelling, TextStyle, call, locked, query, take_string};
use crate::error::ensure;
use crate::{Compound, ElementType, Field, Result, limits};

/// How the stored bytes of an element relate to those of its [`ElementType`] in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bytes {
    Same,
    /// Each number of this many bytes has them in the other order.
    Swapped(usize),
    /// Only libhdf5 can convert them. It does so exactly, into a type that holds every value.
    Foreign,
}

/// A stored datatype, and how to move elements of it.
#[derive(Clone, Debug)]
pub(crate) struct StoredType {
    pub element: ElementType,
    pub bytes: Bytes,
    /// The type in the file.
    pub stored: Datatype,
    /// The type with the memory layout of `element`, and the file's own member names.
    pub native: Datatype,
    /// The width of a fixed-length string, and whether spaces pad it.
    pub fixed_text: Option<(usize, bool)>,
}

impl StoredType {
    /// A type whose stored bytes are those in memory.
    pub fn plain(element: ElementType, datatype: Datatype) -> Self {
        let native = datatype.clone();
        Self { element, bytes: Bytes::Same, stored: datatype, native, fixed_text: None }
    }

    /// Variable-length UTF-8, made once, as every column-major matrix's marker needs it.
    pub fn variable_text() -> Result<Self> {
        static TEXT: LazyLock<Result<Datatype>> =
            LazyLock::new(|| Datatype::text(TextStyle::Variable, 0));
        let text = locked(|| {
            TEXT.as_ref().map(|text| Datatype::predefined(text.id())).map_err(Clone::clone)
        })?;
        Ok(Self { bytes: Bytes::Foreign, ..Self::plain(ElementType::Text, text) })
    }

    pub fn interpret(stored: Datatype) -> Result<Self> {
        locked(|| interpret(stored, 0))
    }

    pub fn is_bitfield(&self) -> bool {
        query!(H5Tget_class(self.stored.id())) == H5T_class_t::H5T_BITFIELD
    }

    /// One field of a compound, as a type that reads only that field. `within` are the fields that
    /// lead to the compound, as libhdf5 matches names from the outermost type on.
    pub fn field(&self, name: &str, within: &[String]) -> Result<Option<Self>> {
        if !matches!(
            self.element,
            ElementType::Compound(_) | ElementType::ComplexF32 | ElementType::ComplexF64
        ) {
            return Ok(None);
        }
        let Some((_, _, member)) = members(&self.stored)?.into_iter().find(|m| m.0 == name) else {
            return Ok(None);
        };
        let field = Self::interpret(member)?;
        let mut native = field.native.clone();
        for name in within.iter().map(String::as_str).chain([name]).rev() {
            let outer = Datatype::compound(query!(H5Tget_size(native.id())))?;
            outer.insert(name, 0, &native)?;
            native = outer;
        }
        Ok(Some(Self { bytes: Bytes::Foreign, native, ..field }))
    }
}

fn interpret(stored: Datatype, depth: usize) -> Result<StoredType> {
    ensure!(depth <= limits::TYPE_DEPTH, Limit, "the type nests over {} deep", limits::TYPE_DEPTH);
    // The commonest type takes one question rather than five.
    if call!(H5Tequal(stored.id(), *H5T_NATIVE_DOUBLE))? > 0 {
        let native = Datatype::predefined(*H5T_NATIVE_DOUBLE);
        return Ok(StoredType { stored, ..StoredType::plain(ElementType::F64, native) });
    }
    let (id, size) = (stored.id(), query!(H5Tget_size(stored.id())));
    let base = || interpret(Datatype::adopt(call!(H5Tget_super(id))?), depth + 1);
    match query!(H5Tget_class(id)) {
        H5T_class_t::H5T_INTEGER if size <= 8 => {
            let signed = query!(H5Tget_sign(id)) == H5T_sign_t::H5T_SGN_2;
            number(stored, ElementType::integer(size, signed))
        }
        H5T_class_t::H5T_INTEGER => Ok(other(stored, &format!("{}-bit integer", 8 * size))),
        H5T_class_t::H5T_FLOAT => match float_that_holds(&stored)? {
            Some(element) => number(stored, element),
            None => Ok(other(stored, &format!("{}-bit float", 8 * size))),
        },
        H5T_class_t::H5T_BITFIELD if size <= 8 => Ok(bitfield(stored, size)),
        H5T_class_t::H5T_ENUM if is_bool(&stored)? => {
            Ok(StoredType::plain(ElementType::Bool, stored))
        }
        H5T_class_t::H5T_ENUM => base().map(|integer| StoredType { stored, ..integer }),
        H5T_class_t::H5T_STRING => {
            let spaces = query!(H5Tget_strpad(id)) == H5T_str_t::H5T_STR_SPACEPAD;
            let fixed_text = (call!(H5Tis_variable_str(id))? == 0).then_some((size, spaces));
            let bytes = if fixed_text.is_some() { Bytes::Same } else { Bytes::Foreign };
            Ok(StoredType { fixed_text, bytes, ..StoredType::plain(ElementType::Text, stored) })
        }
        H5T_class_t::H5T_ARRAY => array(stored, base()?),
        H5T_class_t::H5T_COMPOUND => compound(stored, size, depth),
        #[cfg(hdf5_2)]
        H5T_class_t::H5T_COMPLEX => {
            let part = base()?;
            let Some(element) = complex_of(&part.element).filter(|_| part.bytes != Bytes::Foreign)
            else {
                return Ok(other(stored, &format!("{}-bit complex number", 8 * size)));
            };
            let native = Datatype::adopt(call!(H5Tcomplex_create(part.native.id()))?);
            Ok(StoredType { element, stored, native, ..part })
        }
        H5T_class_t::H5T_BITFIELD => Ok(other(stored, &format!("{}-bit bitfield", 8 * size))),
        H5T_class_t::H5T_REFERENCE => Ok(other(stored, "reference")),
        H5T_class_t::H5T_VLEN => Ok(other(stored, "variable-length sequence")),
        H5T_class_t::H5T_TIME => Ok(other(stored, "time")),
        _ => Ok(other(stored, "opaque data")),
    }
}

fn other(stored: Datatype, name: &str) -> StoredType {
    StoredType {
        bytes: Bytes::Foreign,
        ..StoredType::plain(ElementType::Other(name.into()), stored)
    }
}

/// One byte is Julia's `Bool`; h5py shows every bitfield as an unsigned integer.
fn bitfield(stored: Datatype, size: usize) -> StoredType {
    let (element, native) = match size {
        1 => (ElementType::Bool, *H5T_NATIVE_B8),
        2 => (ElementType::U16, *H5T_NATIVE_B16),
        3 | 4 => (ElementType::U32, *H5T_NATIVE_B32),
        _ => (ElementType::U64, *H5T_NATIVE_B64),
    };
    let is_byte = size == 1 && query!(H5Tget_precision(stored.id())) == 8;
    let bytes = if is_byte { Bytes::Same } else { Bytes::Foreign };
    StoredType { element, bytes, stored, native: Datatype::predefined(native), fixed_text: None }
}

fn number(stored: Datatype, element: ElementType) -> Result<StoredType> {
    let native = Datatype::new(&element, Spelling::default())?;
    let bytes = if call!(H5Tequal(stored.id(), native.id()))? > 0 {
        Bytes::Same
    } else {
        let reordered = stored.copy()?;
        call!(H5Tset_order(reordered.id(), H5Tget_order(*H5T_NATIVE_INT)))?;
        let is_vax = query!(H5Tget_order(stored.id())) == H5T_order_t::H5T_ORDER_VAX;
        match call!(H5Tequal(reordered.id(), native.id()))? > 0 && !is_vax {
            true if element.size() == 1 => Bytes::Same,
            true => Bytes::Swapped(element.size()),
            false => Bytes::Foreign,
        }
    };
    Ok(StoredType { element, bytes, stored, native, fixed_text: None })
}

/// The narrowest IEEE type that holds every value of a stored float.
fn float_that_holds(stored: &Datatype) -> Result<Option<ElementType>> {
    let [mut sign_at, mut exponent_at, mut exponent, mut mantissa_at, mut mantissa] = [0; 5];
    let id = stored.id();
    call!(H5Tget_fields(
        id,
        &mut sign_at,
        &mut exponent_at,
        &mut exponent,
        &mut mantissa_at,
        &mut mantissa
    ))?;
    Ok(match (exponent, mantissa, query!(H5Tget_ebias(id))) {
        (5, ..=10, 15) => Some(ElementType::F16),
        (8, ..=23, 127) => Some(ElementType::F32),
        (11, ..=52, 1023) | (..=9, ..=52, ..=512) => Some(ElementType::F64),
        _ => None,
    })
}

fn member_name(datatype: &Datatype, index: u32) -> String {
    let name = query!(H5Tget_member_name(datatype.id(), index));
    // SAFETY: the name is a new C string, or null.
    String::from_utf8_lossy(&unsafe { take_string(name) }).into_owned()
}

/// h5py's `{FALSE, TRUE}`, which R extends with `NA`.
fn is_bool(stored: &Datatype) -> Result<bool> {
    if query!(H5Tget_size(stored.id())) != 1 {
        return Ok(false);
    }
    let mut known = 0;
    for index in 0..call!(H5Tget_nmembers(stored.id()))? as u32 {
        let mut value = 0u8;
        call!(H5Tget_member_value(stored.id(), index, (&raw mut value).cast()))?;
        match (member_name(stored, index).to_uppercase().as_str(), value) {
            ("FALSE", 0) | ("TRUE", 1) => known += 1,
            ("NA", _) => {}
            _ => return Ok(false),
        }
    }
    Ok(known == 2)
}

fn array(stored: Datatype, item: StoredType) -> Result<StoredType> {
    let mut extents = [0; limits::RANK];
    let rank = call!(H5Tget_array_ndims(stored.id()))? as usize;
    ensure!(rank <= limits::RANK, Limit, "an array type has {rank} axes");
    call!(H5Tget_array_dims2(stored.id(), extents.as_mut_ptr()))?;
    let shape: Vec<usize> = extents[..rank].iter().map(|&len| len as usize).collect();
    let nest = |item, &len| ElementType::Array(Arc::new(item), len);
    let element = shape.iter().rev().fold(item.element.clone(), nest);
    if element.size() == 0 {
        return Ok(other(stored, &element.to_string()));
    }
    let native = item.native.array(&shape)?;
    let is_tight = query!(H5Tget_size(stored.id())) == element.size();
    let bytes = if is_tight { item.bytes } else { Bytes::Foreign };
    Ok(StoredType { element, bytes, stored, native, fixed_text: None })
}

fn members(compound: &Datatype) -> Result<Vec<(String, usize, Datatype)>> {
    let member = |index| {
        let datatype = Datatype::adopt(call!(H5Tget_member_type(compound.id(), index))?);
        Ok((
            member_name(compound, index),
            query!(H5Tget_member_offset(compound.id(), index)),
            datatype,
        ))
    };
    (0..call!(H5Tget_nmembers(compound.id()))? as u32).map(member).collect()
}

fn complex_of(part: &ElementType) -> Option<ElementType> {
    match part {
        ElementType::F32 => Some(ElementType::ComplexF32),
        ElementType::F64 => Some(ElementType::ComplexF64),
        _ => None,
    }
}

/// The complex type that two members spell, with the real one put first.
fn as_complex(members: &mut [(Field, StoredType)]) -> Option<ElementType> {
    let [(first, _), (second, _)] = &*members else { return None };
    let complex = complex_of(&first.element).filter(|_| first.element == second.element)?;
    let names = [first.name.to_lowercase(), second.name.to_lowercase()];
    for [real, imaginary] in
        [["r", "i"], ["re", "im"], ["re_", "im_"], ["real", "imag"], ["real", "imaginary"]]
    {
        if names == [imaginary, real] {
            members.swap(0, 1);
        } else if names != [real, imaginary] {
            continue;
        }
        return Some(complex);
    }
    None
}

fn compound(stored: Datatype, size: usize, depth: usize) -> Result<StoredType> {
    let mut parts = Vec::new();
    for (name, offset, datatype) in members(&stored)? {
        let member = interpret(datatype, depth + 1)?;
        parts.push((Field { name, offset, element: member.element.clone() }, member));
    }
    let complex = as_complex(&mut parts);
    let fields: Vec<Field> = parts.iter().map(|(field, _)| field.clone()).collect();

    let first_bytes = parts.first().map_or(Bytes::Foreign, |(_, member)| member.bytes);
    let is_usable_as_stored = |(field, member): &(Field, StoredType)| {
        let end = field.offset.saturating_add(field.element.size());
        member.bytes == first_bytes && field.element.size() > 0 && end <= size
    };
    let bytes = match &complex {
        _ if !parts.iter().all(is_usable_as_stored) => Bytes::Foreign,
        Some(complex) if size == complex.size() && fields[0].offset == 0 => first_bytes,
        None if first_bytes == Bytes::Same => Bytes::Same,
        _ => Bytes::Foreign,
    };
    if bytes == Bytes::Same {
        let layout = || ElementType::Compound(Arc::new(Compound { size, alignment: 1, fields }));
        return Ok(StoredType::plain(complex.unwrap_or_else(layout), stored));
    }

    // Members that h5la cannot read have no size, and stay out of the memory type.
    let packed = ElementType::compound(fields.into_iter().map(|field| (field.name, field.element)));
    let native = Datatype::compound(packed.size().max(1))?;
    let mut offset = 0;
    for (field, member) in parts.iter().filter(|(field, _)| field.element.size() > 0) {
        native.insert(&field.name, offset, &member.native)?;
        offset += field.element.size();
    }
    Ok(StoredType { element: complex.unwrap_or(packed), bytes, stored, native, fixed_text: None })
}
