//! What shapes a type can take, and what a read of a stored shape gives it.

use std::fmt;

use smallvec::{SmallVec, smallvec};

use crate::error::{Tuple, ensure, error};
use crate::transfer::Pick;
use crate::{Dims, Indices, Order, Result};

/// What a dense type fixes at compile time: its rank, any static extents, and its order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Form {
    order: Order,
    extents: Option<SmallVec<[Option<usize>; 2]>>,
    is_row: bool,
}

impl Form {
    /// A single value.
    pub fn scalar() -> Self {
        Self::array(Order::RowMajor, Some(0))
    }

    /// One axis, of a static length or of any.
    pub fn vector(len: Option<usize>) -> Self {
        Self { order: Order::RowMajor, extents: Some(smallvec![len]), is_row: false }
    }

    /// One axis, which becomes a row when it is read as a matrix.
    pub fn row_vector(len: Option<usize>) -> Self {
        Self { is_row: true, ..Self::vector(len) }
    }

    /// Two axes. `order` is that of the library, whatever strides a value may have.
    pub fn matrix(order: Order, rows: Option<usize>, columns: Option<usize>) -> Self {
        Self { order, extents: Some(smallvec![rows, columns]), is_row: false }
    }

    /// A static number of axes, or any.
    pub fn array(order: Order, rank: Option<usize>) -> Self {
        Self { order, extents: rank.map(|rank| smallvec![None; rank]), is_row: false }
    }

    /// The order of the type's library.
    pub fn order(&self) -> Order {
        self.order
    }

    /// The static extent, if any, of each axis; `None` if the rank is not static.
    pub fn extents(&self) -> Option<&[Option<usize>]> {
        self.extents.as_deref()
    }

    /// Whether this is a row vector.
    pub fn is_row(&self) -> bool {
        self.is_row
    }

    /// The form of one value of this type, which has this shape.
    pub(crate) fn fixed_to(self, shape: &[usize]) -> Self {
        Self { extents: Some(shape.iter().copied().map(Some).collect()), ..self }
    }

    fn rank(&self) -> Option<usize> {
        self.extents().map(<[_]>::len)
    }

    /// The shape that values of shape `found` have in this type.
    pub(crate) fn fit(&self, found: &[usize]) -> Result<Dims> {
        let Some(extents) = self.extents() else { return Ok(found.into()) };
        let shape: Dims = match (extents.len(), found) {
            (1, &[len, 1] | &[1, len]) => smallvec![len],
            _ => found.into(),
        };
        let fits = shape.len() == extents.len()
            && shape
                .iter()
                .zip(extents)
                .all(|(&len, fixed)| fixed.is_none_or(|fixed| fixed == len));
        ensure!(fits, Shape, "expected {self}, found shape {}", Tuple(found));
        Ok(shape)
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.extents() {
            None => f.write_str("an array"),
            Some([]) => f.write_str("a scalar"),
            Some([None]) => f.write_str("a vector"),
            Some([None, None]) => f.write_str("a matrix"),
            Some(extents) => {
                let show =
                    |extent: &Option<usize>| extent.map_or("any".to_owned(), |len| len.to_string());
                write!(f, "shape ({})", extents.iter().map(show).collect::<Vec<_>>().join(", "))
            }
        }
    }
}

/// The user's choice of indices, checked against a stored shape and a type.
pub(crate) struct Selection {
    /// One for each logical axis of what is stored.
    pub picks: SmallVec<[Pick; 2]>,
    /// The shape of the result.
    pub shape: Dims,
}

impl Selection {
    /// A stored vector counts as a row or a column if it is asked for as a matrix.
    pub fn new(
        stored: &[usize],
        is_row: bool,
        requests: &[Option<Indices>],
        form: &Form,
    ) -> Result<Self> {
        let unit_axis = (stored.len() == 1 && (form.rank() == Some(2) || requests.len() == 2))
            .then_some(usize::from(!is_row));
        let mut extents: Dims = stored.into();
        unit_axis.inspect(|&axis| extents.insert(axis, 1));
        ensure!(
            requests.len() <= extents.len(),
            Shape,
            "shape {} has no axis {}",
            Tuple(stored),
            requests.len() - 1
        );
        let resolve = |(axis, &extent): (usize, &usize)| match requests.get(axis) {
            Some(Some(indices)) => indices.resolve(extent).map_err(|error| {
                error.context(format_args!("axis {axis} of shape {}", Tuple(&extents)))
            }),
            _ => Ok(Pick::all(extent)),
        };
        let mut picks: SmallVec<[Pick; 2]> =
            extents.iter().enumerate().map(resolve).collect::<Result<_>>()?;
        let shape = form.fit(&picks.iter().map(Pick::len).collect::<Dims>())?;
        match unit_axis.map(|axis| picks.remove(axis).len()) {
            Some(0) => picks[0] = Pick::range(0..0),
            Some(2..) => {
                return Err(error!(Shape, "a vector's only row or column cannot be picked twice"));
            }
            _ => {}
        }
        Ok(Self { picks, shape })
    }

    /// The extent of each stored axis in the result.
    pub fn picked_shape(&self) -> Dims {
        self.picks.iter().map(Pick::len).collect()
    }

    /// Where a position among the picked indices is in what is stored.
    pub fn stored_position(&self, position: &[usize]) -> Vec<usize> {
        self.picks.iter().zip(position).map(|(pick, &index)| pick.get(index)).collect()
    }
}
