//! The [h5la](https://docs.rs/h5la) mapper for ndarray. Programs use it through h5la's `ndarray`
//! feature. Arrays that h5la makes are always in standard layout.

use h5la_core::mapper::{
    Contiguous, ContiguousBorrowed, ContiguousMut, ContiguousOwned, Dense, Fill, Form,
    StorageRepresentation, Strided, StridedMut,
};
use h5la_core::{Element, Order, Result};
use ndarray::{
    ArcArray, Array, ArrayBase, ArrayRef, ArrayView, CowArray, Data, DataMut, Dimension,
    ShapeBuilder,
};

/// The marker for ndarray's types.
#[derive(Debug)]
pub enum Ndarray {}

fn dimension<D: Dimension>(shape: &[usize]) -> D {
    let mut dimension = D::zeros(shape.len());
    shape.iter().enumerate().for_each(|(axis, &len)| dimension[axis] = len);
    dimension
}

impl<T: Element, D: Dimension> StorageRepresentation<Ndarray> for ArrayRef<T, D> {
    type Elem = T;
    type Kind = Dense;
}

impl<T: Element, D: Dimension> Contiguous<Ndarray> for ArrayRef<T, D> {
    fn form() -> Form {
        Form::array(Order::RowMajor, D::NDIM)
    }

    fn strided(&self) -> Strided<'_, T> {
        // SAFETY: `as_ptr` is the element at position zero, and the strides reach all others.
        unsafe { Strided::new(self.as_ptr(), self.shape(), self.strides()) }
    }
}

impl<T: Element, D: Dimension> ContiguousMut<Ndarray> for ArrayRef<T, D> {
    fn strided_mut(&mut self) -> StridedMut<'_, T> {
        // SAFETY: as above; a mutable `ArrayRef` is unshared, and no two positions overlap.
        unsafe { StridedMut::new(self.as_mut_ptr(), self.shape(), self.strides()) }
    }
}

impl<T: Element, S: Data<Elem = T>, D: Dimension> StorageRepresentation<Ndarray>
    for ArrayBase<S, D, T>
{
    type Elem = T;
    type Kind = Dense;
}

impl<T: Element, S: Data<Elem = T>, D: Dimension> Contiguous<Ndarray> for ArrayBase<S, D, T> {
    fn form() -> Form {
        <ArrayRef<T, D> as Contiguous<Ndarray>>::form()
    }

    fn strided(&self) -> Strided<'_, T> {
        Contiguous::<Ndarray>::strided(&**self)
    }
}

impl<T: Element, S: DataMut<Elem = T>, D: Dimension> ContiguousMut<Ndarray> for ArrayBase<S, D, T> {
    fn strided_mut(&mut self) -> StridedMut<'_, T> {
        // Dereferencing gives a shared array its own copy first.
        ContiguousMut::<Ndarray>::strided_mut(&mut **self)
    }
}

macro_rules! owned {
    ($($array:ty),*) => {$(
        impl<T: Element, D: Dimension> ContiguousOwned<Ndarray> for $array {
            fn build(fill: Fill<'_, T>) -> Result<Self> {
                let array = Array::from_shape_vec(dimension::<D>(fill.shape()), fill.into_vec(Order::RowMajor)?);
                Ok(array.expect("there is a value for each position").into())
            }
        }
    )*};
}

owned!(Array<T, D>, ArcArray<T, D>, CowArray<'_, T, D>);

impl<'a, T: Element, D: Dimension> ContiguousBorrowed<'a, Ndarray> for ArrayView<'a, T, D> {
    fn borrow(values: &'a [T], shape: &[usize], order: Order) -> Option<Self> {
        Self::from_shape(dimension::<D>(shape).set_f(order == Order::ColumnMajor), values).ok()
    }
}
