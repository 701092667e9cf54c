//! Converts elements from one type to another, and refuses to change a value.

mod cast;
mod exact;
mod plan;

use smallvec::{SmallVec, smallvec};

use self::cast::Kernel;
pub(super) use self::cast::swap_bytes;
use super::buffer::Scratch;
use super::copy::{Axis, copy, copy_axes};
use super::{View, ViewMut};
use crate::{Dims, ElementType, Result};

/// Larger blocks are halved before they are staged, so that the staging stays in cache.
const STAGED_BYTES: usize = 128 << 10;

/// Some consecutive numbers of an element, and where they go.
#[derive(Clone, Debug)]
struct Step {
    from: ElementType,
    to: ElementType,
    from_offset: usize,
    /// `None` for an imaginary part that has nowhere to go, and must be zero.
    to_offset: Option<usize>,
    count: usize,
    kernel: Kernel,
}

/// A plan for converting one element type to another.
#[derive(Clone, Debug)]
pub(crate) struct Converter {
    from: ElementType,
    to: ElementType,
    steps: SmallVec<[Step; 1]>,
    lossy: bool,
    is_identity: bool,
}

/// Room for a conversion between layouts that are not packed.
#[derive(Default)]
pub(super) struct Staging {
    pub before: Scratch,
    pub after: Scratch,
}

impl Converter {
    /// Whether converting is only copying, with no padding among the bytes.
    pub fn is_identity(&self) -> bool {
        self.is_identity
    }

    pub fn source_type(&self) -> &ElementType {
        &self.from
    }

    pub fn target_type(&self) -> &ElementType {
        &self.to
    }

    /// Converts between views of one shape. An error has the position of the value.
    pub fn convert_view(&self, source: &View, target: &mut ViewMut) -> Result<()> {
        assert!(
            source.shape == target.0.shape
                && source.element == self.from
                && target.0.element == self.to
        );
        // SAFETY: the types are this converter's, and `target` is exclusive.
        unsafe { self.convert(source, &target.0, &mut Staging::default()) }
    }

    /// # Safety
    ///
    /// The views have one shape and this converter's types, and `target` is writable and used by
    /// nothing else.
    pub(super) unsafe fn convert(
        &self,
        source: &View,
        target: &View,
        staging: &mut Staging,
    ) -> Result<()> {
        // SAFETY: by the caller's word; each staging area has room for all the elements.
        unsafe {
            if self.is_identity || source.is_empty() {
                copy(source, target);
                return Ok(());
            }
            let longest =
                (0..source.shape.len()).max_by_key(|&axis| source.shape[axis]).unwrap_or(0);
            let bytes = source.len() * self.from.size().max(self.to.size());
            if bytes > STAGED_BYTES
                && source.len() > 1
                && !(source.is_packed() && target.is_packed())
            {
                let (middle, end) = (source.shape[longest] / 2, source.shape[longest]);
                return [0..middle, middle..end].into_iter().try_for_each(|half| {
                    let [source, target] =
                        [source, target].map(|view| view.clone().narrowed(longest, half.clone()));
                    self.convert(&source, &target, staging).map_err(|error| {
                        error.map_position(|within| {
                            let mut position = within.to_vec();
                            position[longest] += half.start;
                            position
                        })
                    })
                });
            }
            let stage = |scratch: &mut Scratch, view: &View| -> Result<View> {
                let start = match view.is_packed() {
                    true => view.start,
                    false => scratch.take(view.len() * view.element.size())?.as_mut_ptr(),
                };
                Ok(View::packed(start, view.element.clone(), &view.shape))
            };
            let (before, after) =
                (stage(&mut staging.before, source)?, stage(&mut staging.after, target)?);
            if before.start != source.start {
                copy(source, &before);
            }
            self.convert_packed(before.start, after.start.cast_mut(), source.len()).map_err(
                |error| error.map_position(|index| unravel(index[0], &source.shape).to_vec()),
            )?;
            if after.start != target.start {
                copy(&after, target);
            }
            Ok(())
        }
    }

    /// # Safety
    ///
    /// `from` holds `len` elements, and `to` is separate room for as many.
    pub(super) unsafe fn convert_packed(
        &self,
        from: *const u8,
        to: *mut u8,
        len: usize,
    ) -> Result<()> {
        const BLOCK: usize = 256;
        let (from_size, to_size) = (self.from.size(), self.to.size());
        // SAFETY: every step lies within its element, and the blocks hold `BLOCK` of any number.
        unsafe {
            if let [step] = &self.steps[..]
                && self.covers_target()
                && step.count * step.from.size() == from_size
            {
                return self
                    .cast(step, from, to, len * step.count)
                    .map_err(|(k, error)| error.at(&[k / step.count]));
            }
            let (mut before, mut after) = ([0u64; BLOCK], [0u64; BLOCK]);
            let (before, after) =
                (before.as_mut_ptr().cast::<u8>(), after.as_mut_ptr().cast::<u8>());
            let line = |len, from: usize, to: usize| {
                smallvec![Axis { len, from: from as isize, to: to as isize }]
            };
            let has_gaps = !self.covers_target();
            for first in (0..len).step_by(BLOCK) {
                let count = BLOCK.min(len - first);
                let (from, to) = (from.add(first * from_size), to.add(first * to_size));
                if has_gaps {
                    to.write_bytes(0, count * to_size);
                }
                for step in &self.steps {
                    let (from, from_width, to_width) =
                        (from.add(step.from_offset), step.from.size(), step.to.size());
                    if let Some(offset) = step
                        .to_offset
                        .filter(|_| step.from == step.to && step.to != ElementType::Bool)
                    {
                        copy_axes(
                            from,
                            to.add(offset),
                            line(count, from_size, to_size),
                            step.count * to_width,
                            false,
                        );
                        continue;
                    }
                    for lane in 0..step.count {
                        copy_axes(
                            from.add(lane * from_width),
                            before,
                            line(count, from_size, from_width),
                            from_width,
                            false,
                        );
                        self.cast(step, before, after, count)
                            .map_err(|(k, error)| error.at(&[first + k]))?;
                        if let Some(offset) = step.to_offset {
                            copy_axes(
                                after,
                                to.add(offset + lane * to_width),
                                line(count, to_width, to_size),
                                to_width,
                                false,
                            );
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// The position of the `index`th element of a row-major array.
pub(super) fn unravel(mut index: usize, shape: &[usize]) -> Dims {
    let mut position: Dims = shape.into();
    for extent in position.iter_mut().rev() {
        (*extent, index) = (index % *extent, index / *extent);
    }
    position
}
