//! Matches two element types number by number.

use smallvec::smallvec;

use super::cast::kernel_for;
use super::{Converter, Step};
use crate::error::{ensure, error};
use crate::{ElementType, Result};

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

    pub(super) fn covers_target(&self) -> bool {
        let written = self.steps.iter().filter(|step| step.to_offset.is_some());
        written.map(|step| step.count * step.to.size()).sum::<usize>() == self.to.size()
    }
}
