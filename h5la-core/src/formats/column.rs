//! One value for each row or column of a matrix.

use std::borrow::Cow;

use crate::error::{Tuple, ensure, error};
use crate::transfer::{Array, Pick};
use crate::{ElementType, Result};

/// One annotation of each row, or of each column, of a matrix. `None` is a missing value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Column {
    /// Strings.
    Text(Vec<Option<String>>),
    /// A pandas categorical or an R factor.
    Categorical {
        /// The possible values. Numbers are spelled out.
        categories: Vec<String>,
        /// Positions in `categories`.
        codes: Vec<Option<usize>>,
    },
    /// Integers of any width.
    Integer(Vec<Option<i64>>),
    /// Integers of which some are too large for `i64`, such as hashes.
    Unsigned(Vec<Option<u64>>),
    /// Floats of any width. A missing value is NaN.
    Float(Vec<f64>),
    /// Bools.
    Bool(Vec<Option<bool>>),
}

/// Evaluates `$body` with `$values` as the column's vector, whatever its item.
macro_rules! with_values {
    ($column:expr, $values:ident => $body:expr) => {
        match $column {
            Column::Text($values) => $body,
            Column::Categorical { codes: $values, .. } => $body,
            Column::Integer($values) => $body,
            Column::Unsigned($values) => $body,
            Column::Float($values) => $body,
            Column::Bool($values) => $body,
        }
    };
}

impl Column {
    /// The number of values.
    pub fn len(&self) -> usize {
        with_values!(self, values => values.len())
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One value as text; `None` if it is missing or past the end.
    pub fn text(&self, index: usize) -> Option<Cow<'_, str>> {
        Some(match self {
            Self::Text(values) => values.get(index)?.as_deref()?.into(),
            Self::Categorical { categories, codes } => {
                categories.get((*codes.get(index)?)?)?.as_str().into()
            }
            Self::Integer(values) => (*values.get(index)?)?.to_string().into(),
            Self::Unsigned(values) => (*values.get(index)?)?.to_string().into(),
            Self::Float(values) => values.get(index).filter(|x| !x.is_nan())?.to_string().into(),
            Self::Bool(values) => (*values.get(index)?)?.to_string().into(),
        })
    }

    /// The positions of the values whose [`text`](Self::text) is `value`, ready for
    /// [`ReadOptions::rows`](crate::ReadOptions::rows) or `cols`.
    pub fn positions_of(&self, value: &str) -> Vec<usize> {
        (0..self.len()).filter(|&index| self.text(index).is_some_and(|own| own == value)).collect()
    }

    /// All values as text, with an empty string for a missing one.
    pub fn into_strings(self) -> Vec<String> {
        match self {
            Self::Text(values) => values.into_iter().map(Option::unwrap_or_default).collect(),
            _ => (0..self.len()).map(|index| self.text(index).unwrap_or_default().into()).collect(),
        }
    }

    /// Reads a vector of strings, real numbers or bools.
    pub(super) fn read(array: &Array) -> Result<Self> {
        fn present<T>(values: Vec<T>) -> Vec<Option<T>> {
            values.into_iter().map(Some).collect()
        }
        let fault = match array.element_type() {
            _ if !matches!(array.shape(), [] | [_] | [_, 1] | [1, _]) => {
                error!(Shape, "expected a vector, found shape {}", Tuple(array.shape()))
            }
            ElementType::Text => return Ok(Self::Text(present(array.to_strings()?))),
            ElementType::Bool => return Ok(Self::Bool(present(array.to_vec()?))),
            ElementType::U64 => {
                let values = array.to_vec::<u64>()?;
                let signed = values.iter().map(|&value| i64::try_from(value).ok().map(Some));
                let signed: Option<Vec<_>> = signed.collect();
                return Ok(signed.map_or_else(|| Self::Unsigned(present(values)), Self::Integer));
            }
            integer if integer.is_integer() => return Ok(Self::Integer(present(array.to_vec()?))),
            float if float.is_float() => return Ok(Self::Float(array.to_vec()?)),
            other => error!(Type, "expected strings, real numbers or bools, found {other}"),
        };
        Err(array.locate(fault))
    }

    /// `base` is the code of the first category, and any code below it is a missing value.
    pub(super) fn categorical(codes: &Array, categories: &Array, base: i64) -> Result<Self> {
        let categories = Self::read(categories)?.into_strings();
        let position = |code: i64| match usize::try_from(code.saturating_sub(base)) {
            Ok(position) if position >= categories.len() => Err(codes.locate(error!(
                Corrupt,
                "code {code} is past the {} categories",
                categories.len()
            ))),
            position => Ok(position.ok()),
        };
        let codes = codes.to_vec::<i64>()?.into_iter().map(position).collect::<Result<_>>()?;
        Ok(Self::Categorical { categories, codes })
    }

    /// The same values, missing where `mask` is true.
    pub(super) fn masked(mut self, mask: &[bool]) -> Result<Self> {
        fn hide<T: Clone>(values: &mut [T], mask: &[bool], missing: T) {
            let hidden = values.iter_mut().zip(mask).filter(|(_, is_missing)| **is_missing);
            hidden.for_each(|(value, _)| *value = missing.clone());
        }
        let (values, flags) = (self.len(), mask.len());
        ensure!(values == flags, Corrupt, "the mask has {flags} flags for {values} values");
        match &mut self {
            Self::Text(values) => hide(values, mask, None),
            Self::Categorical { codes, .. } => hide(codes, mask, None),
            Self::Integer(values) => hide(values, mask, None),
            Self::Unsigned(values) => hide(values, mask, None),
            Self::Float(values) => hide(values, mask, f64::NAN),
            Self::Bool(values) => hide(values, mask, None),
        }
        Ok(self)
    }

    /// The values at positions that lie within the column.
    pub(crate) fn picked(mut self, pick: &Pick) -> Self {
        if !pick.is_all(self.len()) {
            with_values!(&mut self, values => {
                *values = pick.ranges().flat_map(|range| &values[range]).cloned().collect()
            });
        }
        self
    }
}
