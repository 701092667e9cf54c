//! Converts elements from one type to another, and refuses to change a value.

use smallvec::{SmallVec, smallvec};

use super::buffer::Scratch;
use super::cast::{Kernel, Value, kernel_for, value_at};
use super::copy::{Axis, copy, copy_axes};
use super::{View, ViewMut};
use crate::error::{ensure, error};
use crate::{Dims, ElementType, Error, Result};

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
    /// A converter for bytes from a file, whose bools are checked even if the type stays.
    pub fn from_file(from: &ElementType, to: &ElementType, lossy: bool) -> Result<Self> {
        let mut converter = Self::from_memory(from, to, lossy)?;
        converter.is_identity &= converter.steps.iter().all(|step| step.from != ElementType::Bool);
        Ok(converter)
    }

    /// A converter for valid values.
    pub fn from_memory(from: &ElementType, to: &ElementType, lossy: bool) -> Result<Self> {
        if let ElementType::Other(name) = from {
            return Err(error!(
                Unsupported,
                "the elements are of a type that h5la does not read: {name}"
            ));
        }
        let mut plan = Self {
            from: from.clone(),
            to: to.clone(),
            steps: smallvec![],
            lossy,
            is_identity: false,
        };
        plan.add(from, to, 0, 0).map_err(|cause| {
            let mismatch = format!("expected elements of {to}, found {from}");
            if cause.message().is_empty() {
                error!(Type, "{mismatch}")
            } else {
                cause.context(mismatch)
            }
        })?;
        ensure!(to.size() > 0, Unsupported, "the element type {to} holds no data");
        let stays = |step: &Step| step.from == step.to && step.to_offset == Some(step.from_offset);
        plan.is_identity =
            from.size() == to.size() && plan.covers_target() && plan.steps.iter().all(stays);
        Ok(plan)
    }

    fn add(
        &mut self,
        from: &ElementType,
        to: &ElementType,
        from_offset: usize,
        to_offset: usize,
    ) -> Result<()> {
        match (from, to) {
            (ElementType::Array(from, len), ElementType::Array(to, to_len)) if len == to_len => {
                if let Some(kernel) = kernel_for(from, to) {
                    let (from, to, to_offset) = ((**from).clone(), (**to).clone(), Some(to_offset));
                    self.push(Step { from, to, from_offset, to_offset, count: *len, kernel });
                    return Ok(());
                }
                (0..*len).try_for_each(|k| {
                    self.add(from, to, from_offset + k * from.size(), to_offset + k * to.size())
                })
            }
            (ElementType::Compound(from), ElementType::Compound(to)) => {
                if let Some(extra) =
                    from.fields.iter().find(|f| to.fields.iter().all(|t| t.name != f.name))
                {
                    return Err(error!(Type, "field {:?} would be lost", extra.name));
                }
                to.fields.iter().try_for_each(|to| {
                    let from = from.fields.iter().find(|from| from.name == to.name);
                    let from =
                        from.ok_or_else(|| error!(Type, "field {:?} is missing", to.name))?;
                    self.add(
                        &from.element,
                        &to.element,
                        from_offset + from.offset,
                        to_offset + to.offset,
                    )
                    .map_err(|_| error!(Type, "field {:?} differs", to.name))
                })
            }
            // A user's struct may have just the fields that spell a complex number.
            (_, ElementType::Compound(to))
                if from.complex_part().is_some() && to.fields.len() == 2 =>
            {
                let part = from.complex_part().expect("checked above");
                let is_real =
                    |name: &str| ["r", "re", "re_", "real"].contains(&name.to_lowercase().as_str());
                let is_imaginary = |name: &str| {
                    ["i", "im", "im_", "imag", "imaginary"].contains(&name.to_lowercase().as_str())
                };
                let real = to.fields.iter().find(|field| is_real(&field.name));
                let imaginary = to.fields.iter().find(|field| is_imaginary(&field.name));
                let (real, imaginary) = real.zip(imaginary).ok_or_else(|| error!(Type, ""))?;
                self.add(&part, &real.element, from_offset, to_offset + real.offset)?;
                self.add(
                    &part,
                    &imaginary.element,
                    from_offset + part.size(),
                    to_offset + imaginary.offset,
                )
            }
            _ => {
                let (from_part, to_part) = (from.complex_part(), to.complex_part());
                let (is_from_complex, is_to_complex) = (from_part.is_some(), to_part.is_some());
                let (from, to) = (
                    from_part.unwrap_or_else(|| from.clone()),
                    to_part.unwrap_or_else(|| to.clone()),
                );
                let kernel = kernel_for(&from, &to).ok_or_else(|| error!(Type, ""))?;
                let count = if is_from_complex && is_to_complex { 2 } else { 1 };
                let real =
                    Step { from, to, from_offset, to_offset: Some(to_offset), count, kernel };
                self.push(real.clone());
                if is_from_complex && !is_to_complex {
                    self.push(Step {
                        from_offset: from_offset + real.from.size(),
                        to_offset: None,
                        ..real
                    });
                }
                Ok(())
            }
        }
    }

    fn push(&mut self, step: Step) {
        let continues = |last: &&mut Step| {
            (&last.from, &last.to) == (&step.from, &step.to)
                && last.from_offset + last.count * last.from.size() == step.from_offset
                && step.to_offset.is_some()
                && last.to_offset.map(|offset| offset + last.count * last.to.size())
                    == step.to_offset
        };
        match self.steps.last_mut().filter(continues) {
            Some(last) => last.count += step.count,
            None => self.steps.push(step),
        }
    }

    fn covers_target(&self) -> bool {
        let written = self.steps.iter().filter(|step| step.to_offset.is_some());
        written.map(|step| step.count * step.to.size()).sum::<usize>() == self.to.size()
    }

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

    /// Casts packed numbers, and on failure gives the index of the first that did not survive.
    unsafe fn cast(
        &self,
        step: &Step,
        from: *const u8,
        to: *mut u8,
        count: usize,
    ) -> Result<(), (usize, Error)> {
        // SAFETY: both sides hold `count` numbers of the step's types.
        unsafe {
            if step.to_offset.is_some() && (step.kernel)(from, to, count, self.lossy) {
                return Ok(());
            }
            for index in 0..count {
                let before = value_at(&step.from, from.add(index * step.from.size()));
                let after =
                    step.to_offset.map(|_| value_at(&step.to, to.add(index * step.to.size())));
                self.judge(step, before, after).map_err(|error| (index, error))?;
            }
        }
        Ok(())
    }

    fn judge(&self, step: &Step, before: Value, after: Option<Value>) -> Result<()> {
        let Step { from, to, .. } = step;
        let Some(after) = after else {
            let is_zero = before.is(Value::Unsigned(0));
            ensure!(is_zero, Inexact, "the imaginary part {before} would be lost in {to}");
            return Ok(());
        };
        let is_bad_bool = *from == ElementType::Bool && matches!(before, Value::Unsigned(2..));
        ensure!(!is_bad_bool, Inexact, "the bool holds {before}, which is neither false nor true");
        let is_rounded = to.is_float() && after.is_finite();
        if before.is(after) || (is_rounded && self.lossy) {
            return Ok(());
        }
        // An f32 prints shortest as itself: 0.1 rather than 0.10000000149011612.
        let value = match before {
            Value::Float(value) if *from == ElementType::F32 => format!("{:?}", value as f32),
            _ => before.to_string(),
        };
        let way_out = if is_rounded { "; `ReadOptions::lossy()` permits rounding" } else { "" };
        Err(error!(Inexact, "the {from} value {value} has no exact {to}{way_out}"))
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
