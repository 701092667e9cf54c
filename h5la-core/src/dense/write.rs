//! Writes a dense array in the layout that a format asks for.

use crate::raw::Node;
use crate::transfer::{Array, ArraySpec, Callback, Context, Monitor, Storage, View, write_small};
use crate::{ElementType, Order, Result, Spelling};

/// How a format stores a dense array.
#[derive(Clone, Debug)]
pub(crate) struct DenseLayout {
    pub order: Order,
    pub element: ElementType,
    pub spelling: Spelling,
}

impl DenseLayout {
    /// Turns a list by logical axis into one by stored axis, and back.
    pub fn reordered<T: Copy>(&self, axes: &[T]) -> Vec<T> {
        match self.order {
            Order::RowMajor => axes.to_vec(),
            Order::ColumnMajor => axes.iter().rev().copied().collect(),
        }
    }

    fn stored_view<'a>(&self, values: View<'a>) -> View<'a> {
        if self.order == Order::ColumnMajor { values.reversed() } else { values }
    }

    /// The dataset for a logical shape. The chunk shape in `storage` is logical too.
    pub fn spec(&self, shape: &[usize], storage: &Storage) -> ArraySpec {
        let storage = Storage {
            chunk: storage.chunk.as_deref().map(|chunk| self.reordered(chunk)),
            ..*storage
        };
        ArraySpec {
            spelling: self.spelling,
            storage,
            ..ArraySpec::new(self.element.clone(), &self.reordered(shape))
        }
    }

    /// Writes a block at a logical position. An error's position is logical, in the whole array.
    pub fn write_block(
        &self,
        array: &Array,
        origin: &[usize],
        block: &View,
        progress: Option<&Callback>,
    ) -> Result<()> {
        let monitor = Monitor::new(progress, block.len());
        let context = Context { monitor: monitor.as_ref(), ..Context::default() };
        let stored = self.stored_view(block.clone());
        let written = array.write_view(&self.reordered(origin), &stored, context);
        let in_array = |within: &[usize]| {
            self.reordered(within).iter().zip(origin).map(|(index, start)| start + index).collect()
        };
        written.map_err(|error| error.map_position(in_array))
    }
}

/// Makes an unnamed dataset in the file of `file`, and fills it.
pub(crate) fn write(
    file: &Node,
    values: &View,
    layout: &DenseLayout,
    storage: &Storage,
    progress: Option<&Callback>,
) -> Result<Node> {
    if progress.is_none() && *storage == Storage::default() {
        let stored = layout.stored_view(values.clone());
        if let Some(dataset) = write_small(file, &stored, &layout.element, layout.spelling)? {
            return Ok(dataset);
        }
    }
    let array = Array::create(file, &layout.spec(values.shape(), storage))?;
    layout.write_block(
        &array,
        &[0; crate::limits::RANK][..values.shape().len()],
        values,
        progress,
    )?;
    Ok(array.into_node())
}
