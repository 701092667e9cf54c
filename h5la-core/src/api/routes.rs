//! The traits that `write` and `read` ask for, and the routes from mappers to them.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use super::{Object, WriteOptions};
use crate::mapper::{Contiguous, ContiguousOwned, Form, SparseOwned, SparseTraits};
use crate::sparse::SparseView;
use crate::transfer::View;
use crate::{Group, Result};

/// A value that [`write`](fn@crate::write) can save. `L` is inferred.
///
/// Matrix types get this through the traits of [`mapper`](crate::mapper).
#[diagnostic::on_unimplemented(
    message = "h5la cannot write `{Self}`",
    note = "for a matrix library's type, turn on h5la's feature of that name: `nalgebra`, `nalgebra-sparse`, `ndarray`, `sprs` or `faer`",
    note = "elements must be numbers, bool or structs with `#[derive(h5la::Element)]`"
)]
pub trait Write<L> {
    /// Describes the value.
    fn source(&self) -> Source<'_>;
}

/// A value that [`read`](crate::read) can load. `L` is inferred.
///
/// Matrix types get this through the traits of [`mapper`](crate::mapper).
#[diagnostic::on_unimplemented(
    message = "h5la cannot read into `{Self}`",
    note = "say which type to read, as in `let m: DMatrix<f64> = h5la::read(..)?`; it must own its elements",
    note = "for a matrix library's type, turn on h5la's feature of that name: `nalgebra`, `nalgebra-sparse`, `ndarray`, `sprs` or `faer`"
)]
pub trait Read<L>: Sized {
    /// Loads the value.
    fn read(object: &Object) -> Result<Self>;
}

/// A value to be written, without its Rust type.
#[non_exhaustive]
pub enum Source<'a> {
    /// The elements of a dense value, and the form of its type.
    Dense(View<'a>, Form),
    /// A sparse matrix.
    Sparse(SparseView<'a>),
    /// One string.
    String(&'a str),
    /// A vector of strings.
    Strings(Vec<&'a str>),
    /// A value that becomes a group.
    Group(&'a dyn Members),
}

/// A value that is stored as a group.
pub trait Members {
    /// Writes each member into `group`, which gets its name once this has succeeded.
    fn write_members(&self, group: &Group, options: &WriteOptions) -> Result<()>;
}

/// The markers that keep the routes to [`Write`] and [`Read`] apart.
pub mod via {
    use std::marker::PhantomData;

    /// Through a dense mapper.
    #[derive(Debug)]
    pub struct Dense<L>(PhantomData<L>);

    /// Through a sparse mapper.
    #[derive(Debug)]
    pub struct Sparse<L>(PhantomData<L>);

    /// Through a reference or a smart pointer.
    #[derive(Debug)]
    pub struct Pointer<L>(PhantomData<L>);

    /// As strings.
    #[derive(Debug)]
    pub enum Text {}
}

#[diagnostic::do_not_recommend]
impl<M: Contiguous<L> + ?Sized, L> Write<via::Dense<L>> for M {
    fn source(&self) -> Source<'_> {
        Source::Dense(self.strided().into_view(), M::form())
    }
}

#[diagnostic::do_not_recommend]
impl<M: ContiguousOwned<L>, L> Read<via::Dense<L>> for M {
    fn read(object: &Object) -> Result<Self> {
        object.dense::<M, L>()
    }
}

#[diagnostic::do_not_recommend]
impl<M: SparseTraits<L> + ?Sized, L> Write<via::Sparse<L>> for M {
    fn source(&self) -> Source<'_> {
        Source::Sparse(self.sparse().into_view())
    }
}

#[diagnostic::do_not_recommend]
impl<M: SparseOwned<L>, L> Read<via::Sparse<L>> for M {
    fn read(object: &Object) -> Result<Self> {
        object.sparse::<M, L>()
    }
}

macro_rules! pointers {
    ($($pointer:ty $(: $bound:path)?),*) => {$(
        #[diagnostic::do_not_recommend]
        impl<M: Write<L> + ?Sized $(+ $bound)?, L> Write<via::Pointer<L>> for $pointer {
            fn source(&self) -> Source<'_> {
                M::source(self)
            }
        }
    )*};
}

pointers!(&M, &mut M, Box<M>, Rc<M>, Arc<M>, Cow<'_, M>: ToOwned);

macro_rules! text {
    ($([$($generics:tt)*] $type:ty, $this:ident => $source:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Write<via::Text> for $type {
            fn source(&self) -> Source<'_> {
                let $this = self;
                $source
            }
        }
    )*};
}

fn strings<S: AsRef<str>>(strings: &[S]) -> Source<'_> {
    Source::Strings(strings.iter().map(AsRef::as_ref).collect())
}

text! {
    [] str, this => Source::String(this);
    [] String, this => Source::String(this);
    [S: AsRef<str>] [S], this => strings(this);
    [S: AsRef<str>] Vec<S>, this => strings(this);
    [S: AsRef<str>, const N: usize] [S; N], this => strings(this);
}

#[diagnostic::do_not_recommend]
impl Read<via::Text> for String {
    fn read(object: &Object) -> Result<Self> {
        Ok(object.strings(&Form::scalar())?.pop().unwrap_or_default())
    }
}

#[diagnostic::do_not_recommend]
impl Read<via::Text> for Vec<String> {
    fn read(object: &Object) -> Result<Self> {
        object.strings(&Form::vector(None))
    }
}
