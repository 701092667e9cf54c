//! Reading all of a matrix only to find its faults.

use std::collections::HashMap;

use super::{Annotations, Object, ReadOptions};
use crate::dense::Form;
use crate::formats::{self, Format, Stored};
use crate::mapper::SparseForm;
use crate::raw::Node;
use crate::sparse::IndexTypes;
use crate::transfer::Buffer;
use crate::{ElementType, Error, Group, Order, Result};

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

/// By the annotations' file, their path, and how long they should be.
type SharedFaults = HashMap<(u64, String, usize), Vec<Error>>;

impl ReadOptions {
    /// As [`check`], with these options. Selections play no part.
    pub fn check(&self, parent: &Group, name: &str) -> Result<()> {
        self.with_object(parent, name, |object| {
            self.check_values(object.node()?, object.describe()?.1)
        })
    }

    /// Gives for each matrix what [`check`](Self::check) finds, and then the faults of its rows' and
    /// columns' annotations. Those that several matrices share are read once. An annotation of a
    /// type that h5la does not read, such as a nested table, is no fault.
    ///
    /// ```
    /// # use h5la_core as h5la;
    /// # let folder = tempfile::tempdir()?;
    /// # let file = h5la::File::create(folder.path().join("run.h5"))?;
    /// h5la::write(&file, "samples", &vec![0.5; 1000])?;
    /// let options = h5la::ReadOptions::new();
    /// let faults: Vec<_> = options.faults(&file, ["samples", "absent"]).collect();
    /// assert!(faults[0].is_empty());
    /// assert_eq!(faults[1][0].kind(), h5la::ErrorKind::NotFound);
    /// # Ok::<(), h5la::Error>(())
    /// ```
    pub fn faults<'a>(
        &'a self,
        parent: &'a Group,
        names: impl IntoIterator<Item = impl AsRef<str>> + 'a,
    ) -> impl Iterator<Item = Vec<Error>> + 'a {
        let mut shared = SharedFaults::new();
        names.into_iter().map(move |name| {
            let found = self.with_object(parent, name.as_ref(), |object| {
                let (node, (format, stored)) = (object.node()?, object.describe()?);
                let mut faults = Vec::from_iter(self.check_values(node, stored.clone()).err());
                for axis in [0, 1] {
                    let found = self.annotation_faults(node, (format, &stored), axis, &mut shared);
                    faults.extend(found.unwrap_or_else(|error| vec![error]));
                }
                Ok(faults.into_iter().map(|fault| node.locate("", fault)).collect())
            });
            found.unwrap_or_else(|error| vec![error])
        })
    }

    fn annotation_faults(
        &self,
        matrix: &Node,
        (format, stored): (Format, &Stored),
        axis: usize,
        shared: &mut SharedFaults,
    ) -> Result<Vec<Error>> {
        let (axis, extent) = self.annotated_axis(stored, axis);
        let file = matrix.identity()?.file;
        let key = formats::shared_table(matrix, format, axis)?.map(|path| (file, path, extent));
        if let Some(faults) = key.as_ref().and_then(|key| shared.get(key)) {
            return Ok(faults.clone());
        }
        let faults = Annotations::new(matrix, format, axis, extent)?.faults();
        shared.extend(key.map(|key| (key, faults.clone())));
        Ok(faults)
    }

    fn check_values(&self, node: &Node, stored: Stored) -> Result<()> {
        const TILE_BYTES: usize = 16 << 20;
        let element = stored.values().element_type().clone();
        let (is_sparse, any) =
            (matches!(stored, Stored::Sparse(_)), Form::array(Order::RowMajor, None));
        let types = IndexTypes::working(stored.shape().into_iter().max().unwrap_or(0));
        let values = TILE_BYTES / element.size().max(8);
        let mut cursor = self.tile_cursor(node, stored, None, None, values)?;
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
