//! A dataset as a view, through memory mapping.

use std::marker::PhantomData;

use super::ReadOptions;
use crate::dense::Selection;
use crate::error::{ensure, error};
use crate::formats::Stored;
use crate::mapper::ContiguousBorrowed;
use crate::transfer::{Mapping, View};
use crate::{Dims, Element, Group, Order, Result};

/// Maps an uncompressed dense dataset into memory, in constant time. Pages are read as they are
/// touched, and the mapping may outlive the file's handle.
///
/// The dataset must be contiguous, and store `T` just as memory does. One of under 64 KiB is
/// copied instead.
///
/// # Safety
///
/// While the result lives, no thread or process may change, replace or delete the dataset, or
/// truncate or recreate the file. Otherwise its values may change under a shared reference, which
/// is undefined behaviour, or touching them may kill the process with `SIGBUS`.
pub unsafe fn map<T: Element>(parent: &Group, name: &str) -> Result<Mapped<T>> {
    // SAFETY: by the caller's word.
    unsafe { ReadOptions::new().map(parent, name) }
}

/// A dataset in memory, from [`map`].
#[derive(Debug)]
pub struct Mapped<T> {
    mapping: Mapping,
    shape: Dims,
    order: Order,
    is_row: bool,
    element: PhantomData<T>,
}

impl ReadOptions {
    /// As [`map`], with these options. Select from the view rather than here.
    ///
    /// # Safety
    ///
    /// As for [`map`].
    pub unsafe fn map<T: Element>(&self, parent: &Group, name: &str) -> Result<Mapped<T>> {
        self.with_object(parent, name, |object| {
            ensure!(
                self.requests.is_empty(),
                InvalidInput,
                "a mapping is of a whole dataset; slice its view instead"
            );
            let (_, Stored::Dense(dense)) = object.describe()? else {
                return Err(error!(Type, "a sparse matrix cannot be mapped; use `read` instead"));
            };
            // SAFETY: by the caller's word.
            let mapping = unsafe { Mapping::new(&dense.array, &T::element_type()) }?;
            Ok(Mapped {
                mapping,
                shape: dense.shape(),
                order: dense.order,
                is_row: dense.is_row,
                element: PhantomData,
            })
        })
    }
}

impl<T: Element> Mapped<T> {
    /// The logical shape.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The order of [`as_slice`](Self::as_slice).
    pub fn order(&self) -> Order {
        self.order
    }

    /// The values as they are stored.
    pub fn as_slice(&self) -> &[T] {
        // SAFETY: the mapping holds that many aligned `T`, of a type for which any bytes are valid.
        unsafe {
            std::slice::from_raw_parts(self.mapping.start().cast(), View::len_of(&self.shape))
        }
    }

    /// The values as a library's view, such as `ArrayView2`, `MatRef` or `DMatrixView`.
    pub fn view<'a, V: ContiguousBorrowed<'a, L, Elem = T>, L>(&'a self) -> Result<V> {
        let shape = Selection::new(&self.shape, self.is_row, &[], &V::form())?.shape;
        V::borrow(self.as_slice(), &shape, self.order).ok_or_else(|| {
            error!(
                Type,
                "this view type cannot show {:?} values; use one whose strides are both dynamic",
                self.order
            )
        })
    }
}
