//! A few values of any type, as text.

use anyhow::Result;
use h5la::{Complex, Compound, Element, ElementType, ReadOptions};
use ndarray::{ArrayD, Dimension};

use crate::input::Input;
use crate::text;

const LONGEST_TEXT: usize = 60;

/// Some indices of each axis.
pub struct Selection<'a> {
    pub input: &'a Input,
    pub indices: Vec<Vec<usize>>,
}

impl Selection<'_> {
    pub fn options(&self) -> ReadOptions {
        let pick =
            |options: ReadOptions, (axis, own): (_, &Vec<usize>)| options.axis(axis, own.clone());
        self.indices.iter().enumerate().fold(self.input.options.clone(), pick)
    }

    fn shape(&self) -> Vec<usize> {
        self.indices.iter().map(Vec::len).collect()
    }

    /// The selected values, row by row.
    pub fn cells(&self, path: &str, element: &ElementType) -> Result<Vec<String>> {
        fn complex(real: String, imaginary: String) -> String {
            format!("{real}{}{imaginary}i", if imaginary.starts_with('-') { "" } else { "+" })
        }
        match element {
            ElementType::Bool => self.numbers(path, |value: bool| value.to_string()),
            ElementType::U64 => self.numbers(path, |value: u64| value.to_string()),
            integer if integer.is_integer() => self.numbers(path, |value: i64| value.to_string()),
            ElementType::F16 | ElementType::F32 => self.numbers::<f32>(path, text::float),
            ElementType::ComplexF32 => {
                self.numbers(path, |z: Complex<f32>| complex(text::float(z.re), text::float(z.im)))
            }
            ElementType::ComplexF64 => {
                self.numbers(path, |z: Complex<f64>| complex(text::float(z.re), text::float(z.im)))
            }
            ElementType::Text => Ok(self
                .strings(path)?
                .iter()
                .map(|own| text::shortened(own, LONGEST_TEXT))
                .collect()),
            ElementType::Compound(record) => self.records(path, record),
            // For a type that h5la cannot convert, reading says which it is.
            _ => self.numbers::<f64>(path, text::float),
        }
    }

    fn numbers<T: Element>(&self, path: &str, show: fn(T) -> String) -> Result<Vec<String>> {
        let values: ArrayD<T> = self.options().read(&self.input.file, path)?;
        Ok(values.iter().copied().map(show).collect())
    }

    fn strings(&self, path: &str) -> h5la::Result<Vec<String>> {
        if self.indices.len() == 1 {
            return self.options().read(&self.input.file, path);
        }
        // The library reads strings only as a vector, or one at a time.
        let read = |place: ndarray::IxDyn| {
            let indices = self.indices.iter().zip(place.slice()).map(|(own, &at)| vec![own[at]]);
            let one = Self { indices: indices.collect(), ..*self };
            one.options().read(&self.input.file, path)
        };
        ndarray::indices(self.shape()).into_iter().map(read).collect()
    }

    /// A field that is an array, or of a type that h5la does not read, shows as its type.
    fn records(&self, path: &str, record: &Compound) -> Result<Vec<String>> {
        let mut records = vec![Vec::new(); self.shape().iter().product()];
        for field in &record.fields {
            let values = match &field.element {
                unshown @ (ElementType::Array(..) | ElementType::Other(_)) => {
                    vec![text::printable(unshown); records.len()]
                }
                element => self.cells(&format!("{path}/{}", field.name), element)?,
            };
            for (fields, value) in records.iter_mut().zip(values) {
                fields.push(format!("{}: {value}", text::printable(&field.name)));
            }
        }
        Ok(records.iter().map(|fields| format!("{{{}}}", fields.join(", "))).collect())
    }
}
