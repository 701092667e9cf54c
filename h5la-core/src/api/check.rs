//! Reading all of a matrix only to find its faults.

use super::{Object, ReadOptions};
use crate::dense::Form;
use crate::formats::Stored;
use crate::mapper::SparseForm;
use crate::sparse::IndexTypes;
use crate::transfer::Buffer;
use crate::{ElementType, Group, Order, Result};

/// Reads all of a matrix, in bounded memory, and returns the first fault that a read would meet.
///
/// ```
/// # use h5la_core as h5la;
/// # let folder = tempfile::tempdir()?;
/// # let file = h5la::File::create(folder.path().join("run.h5"))?;
/// h5la::WriteOptions::new().checksum().write(&file, "depth", &[1.5, 2.5])?;
/// h5la::check(&file, "depth")?;
/// # Ok::<(), h5la::Error>(())
/// ```
pub fn check(parent: &Group, name: &str) -> Result<()> {
    ReadOptions::new().check(parent, name)
}

impl ReadOptions {
    /// As [`check`], with these options. Selections play no part.
    pub fn check(&self, parent: &Group, name: &str) -> Result<()> {
        const TILE_BYTES: usize = 16 << 20;
        let element = self.inspect(parent, name)?.element;
        let mut cursor = self.tile_cursor(parent, name, TILE_BYTES / element.size().max(8))?;
        let (is_sparse, any) =
            (matches!(cursor.stored, Stored::Sparse(_)), Form::array(Order::RowMajor, None));
        let types = IndexTypes::working(cursor.stored.shape().into_iter().max().unwrap_or(0));
        let read = |object: &Object, shape: &[usize]| match &element {
            _ if is_sparse => {
                object.compressed(SparseForm::Either, types.clone(), element.clone()).map(drop)
            }
            ElementType::Text => object.strings(&any).map(drop),
            _ => {
                Buffer::new(&element).extend_with(shape, |room| object.read_into(any.clone(), room))
            }
        };
        std::iter::from_fn(|| cursor.next(read)).try_for_each(|tile| tile.map(drop))
    }
}
