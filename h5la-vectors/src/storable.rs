//! Schema inference: how a type chooses its representation.

use h5la_core::Result;
use h5la_core::mapper::{ContiguousOwned, SparseOwned};

use crate::group::{Source, Target};
use crate::{BoxSchema, Hints};

/// A type that an [`H5Vec`](crate::H5Vec) can hold, or a record can have as a field.
///
/// `L` is a marker that the compiler infers. It keeps implementations from different crates
/// apart; for a type of your own, the type itself will do.
#[diagnostic::on_unimplemented(
    message = "h5la has no schema for `{Self}`",
    note = "derive `h5la::Record` for a struct or enum, or give the field a codec: `#[h5la(codec = h5la::vectors::Json)]`",
    note = "a matrix type needs its library's feature: `nalgebra`, `nalgebra-sparse`, `ndarray`, `sprs` or `faer`"
)]
pub trait Storable<L>: Sized + 'static {
    /// The type's schema. It must honour the hints' dimensions, or refuse them.
    fn schema(hints: &Hints<'_>) -> Result<BoxSchema<Self>>;

    /// Writes one value as a field of a record that goes through plain `write`. Unless this is
    /// overridden, the value becomes a vector of one element.
    fn write_field(&self, target: &Target<'_>) -> Result<()> {
        target.write_vector(Self::schema(&Hints::new())?, std::slice::from_ref(self))
    }

    /// Reads what [`write_field`](Self::write_field) wrote.
    fn read_field(source: &Source<'_>) -> Result<Self> {
        source.read_single(Self::schema)
    }

    /// As [`write_field`](Self::write_field), for a field that is a sequence of this type.
    #[doc(hidden)]
    fn write_sequence(values: &[Self], target: &Target<'_>) -> Result<()> {
        target.write_vector(Self::schema(&Hints::new())?, values)
    }

    /// Reads what [`write_sequence`](Self::write_sequence) wrote.
    #[doc(hidden)]
    fn read_sequence(source: &Source<'_>) -> Result<Vec<Self>> {
        source.read_vector(Self::schema)
    }

    /// As [`write_field`](Self::write_field), for a field that is a sequence of arrays of this type.
    #[doc(hidden)]
    fn write_rows<const N: usize>(rows: &[[Self; N]], target: &Target<'_>) -> Result<()> {
        target.write_vector(<[Self; N] as Storable<via::Sequence<L>>>::schema(&Hints::new())?, rows)
    }

    /// Reads what [`write_rows`](Self::write_rows) wrote.
    #[doc(hidden)]
    fn read_rows<const N: usize>(source: &Source<'_>) -> Result<Vec<[Self; N]>> {
        source.read_vector(<[Self; N] as Storable<via::Sequence<L>>>::schema)
    }
}

/// Makes a mapper's dense type [`Storable`]. It has nothing to implement.
pub trait StorableDense<L>: ContiguousOwned<L> {}

/// Makes a mapper's sparse type [`Storable`]. It has nothing to implement.
pub trait StorableSparse<L>: SparseOwned<L> {}

// One implementation over all mappers would also cover `Vec` and arrays, which have their own.
macro_rules! mappers {
    ($($feature:literal => $marker:ty),*) => {$(
        #[cfg(feature = $feature)]
        impl<M: ContiguousOwned<$marker>> StorableDense<$marker> for M {}
        #[cfg(feature = $feature)]
        impl<M: SparseOwned<$marker>> StorableSparse<$marker> for M {}
    )*};
}

mappers! {
    "faer" => h5la_faer::Faer,
    "nalgebra" => h5la_nalgebra::Nalgebra,
    "ndarray" => h5la_ndarray::Ndarray,
    "sprs" => h5la_sprs::Sprs
}

/// The markers of the built-in implementations of [`Storable`]. Users never need to name them.
pub mod via {
    use std::marker::PhantomData;

    /// A type with an implementation of its own.
    pub struct Own;
    /// A number, or a struct that derives `Element`.
    pub struct Element;
    /// A `Vec` or an array.
    pub struct Sequence<L>(PhantomData<L>);
    /// An `Option`.
    pub struct Optional<L>(PhantomData<L>);
    /// A struct, enum or tuple, with the markers of its generic fields.
    pub struct Record<L>(PhantomData<L>);
    /// A mapper's dense type.
    pub struct Dense<L>(PhantomData<L>);
    /// A mapper's sparse type.
    pub struct Sparse<L>(PhantomData<L>);
}
