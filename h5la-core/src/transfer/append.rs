//! Builds a vector of unknown length from pieces of any size.

use super::{Array, ArraySpec, Buffer, Context, Converter, View};
use crate::Result;
use crate::raw::Node;

/// Enough chunks to keep several threads busy.
const PENDING_BYTES: usize = 4 << 20;

/// Holds pieces back until they make whole chunks, so that each chunk is compressed once.
pub(crate) struct Appender {
    file: Node,
    spec: ArraySpec,
    array: Option<Array>,
    pending: Buffer,
    batch: usize,
}

impl Appender {
    /// The spec's shape plays no part.
    pub fn new(file: &Node, mut spec: ArraySpec) -> Result<Self> {
        spec.shape = vec![0];
        let chunk = spec.clone().appendable().chunk_shape()?[0];
        let batch = (PENDING_BYTES / spec.element.size().max(1)).max(1).next_multiple_of(chunk);
        Ok(Self {
            file: file.clone(),
            pending: Buffer::new(&spec.element),
            spec,
            array: None,
            batch,
        })
    }

    pub fn len(&self) -> usize {
        self.array.as_ref().map_or(0, Array::len) + self.pending.len()
    }

    /// An error's position is one in `values`.
    pub fn append(&mut self, values: &View) -> Result<()> {
        let converter = Converter::from_memory(&values.element, &self.spec.element, false)?;
        let mut done = 0;
        while done < values.len() {
            let left = values.len() - done;
            let bypasses = self.pending.len() == 0 && left >= self.batch;
            let len = if bypasses {
                left - left % self.batch
            } else {
                left.min(self.batch - self.pending.len())
            };
            let piece = values.clone().narrowed(0, done..done + len);
            match bypasses {
                true => extend(&mut self.array, &self.file, &self.spec, &piece),
                false => self
                    .pending
                    .extend_with(&[len], |mut room| converter.convert_view(&piece, &mut room)),
            }
            .map_err(|error| error.map_position(|within| vec![done + within[0]]))?;
            done += len;
            if self.pending.len() == self.batch {
                extend(&mut self.array, &self.file, &self.spec, &self.pending.view())?;
                self.pending.truncate(0);
            }
        }
        Ok(())
    }

    /// The dataset, which has no name yet. One that never outgrew a batch has a fixed size.
    pub fn finish(mut self) -> Result<Array> {
        if self.array.is_none() {
            self.spec.shape = vec![self.pending.len()];
            let array = Array::create(&self.file, &self.spec)?;
            array.write_view(&[0], &self.pending.view(), Context::default())?;
            return Ok(array);
        }
        extend(&mut self.array, &self.file, &self.spec, &self.pending.view())?;
        let array = self.array.expect("checked above");
        array.flush()?;
        Ok(array)
    }
}

fn extend(array: &mut Option<Array>, file: &Node, spec: &ArraySpec, values: &View) -> Result<()> {
    let array = match array {
        Some(array) => array,
        None => array.insert(Array::create(file, &spec.clone().appendable())?),
    };
    let start = array.len();
    array.resize(&[start + values.len()])?;
    array.write_view(&[start], values, Context::default())
}
