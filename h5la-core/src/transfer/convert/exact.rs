//! Decides whether a value has survived its conversion, and says why not.

use super::cast::{Value, value_at};
use super::{Converter, Step};
use crate::error::{ensure, error};
use crate::{ElementType, Error, Result};

impl Converter {
    /// Casts packed numbers, and on failure gives the index of the first that did not survive.
    pub(super) unsafe fn cast(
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
