//! The summary figures of a matrix's values.

use crate::text;

#[derive(Clone, Copy)]
pub struct Figures {
    least: f64,
    greatest: f64,
    sum: f64,
    finite: usize,
    nonzero: usize,
    not_a_number: usize,
    infinite: usize,
}

impl Figures {
    pub const NONE: Self = Self {
        least: f64::INFINITY,
        greatest: f64::NEG_INFINITY,
        sum: 0.0,
        finite: 0,
        nonzero: 0,
        not_a_number: 0,
        infinite: 0,
    };

    #[inline]
    fn add(&mut self, value: f64) {
        self.nonzero += usize::from(value != 0.0);
        if value.is_finite() {
            (self.least, self.greatest) = (self.least.min(value), self.greatest.max(value));
            (self.sum, self.finite) = (self.sum + value, self.finite + 1);
        } else if value.is_nan() {
            self.not_a_number += 1;
        } else {
            self.infinite += 1;
        }
    }

    pub fn add_all(&mut self, values: &[f64]) {
        /// So many running figures keep the processor's vector units busy.
        const LANES: usize = 4;
        let (groups, rest) = values.as_chunks::<LANES>();
        for block in groups.chunks(256) {
            let (mut least, mut greatest) = ([self.least; LANES], [self.greatest; LANES]);
            let (mut sum, mut nonzero) = ([0.0; LANES], [0; LANES]);
            for group in block {
                for (lane, &value) in group.iter().enumerate() {
                    least[lane] = if value < least[lane] { value } else { least[lane] };
                    greatest[lane] = if value > greatest[lane] { value } else { greatest[lane] };
                    sum[lane] += value;
                    nonzero[lane] += usize::from(value != 0.0);
                }
            }
            // A NaN or an infinity would show in the sum.
            let sum: f64 = sum.iter().sum();
            if !sum.is_finite() {
                block.as_flattened().iter().for_each(|&value| self.add(value));
                continue;
            }
            self.least = least.into_iter().fold(self.least, f64::min);
            self.greatest = greatest.into_iter().fold(self.greatest, f64::max);
            self.sum += sum;
            self.finite += block.len() * LANES;
            self.nonzero += nonzero.iter().sum::<usize>();
        }
        rest.iter().for_each(|&value| self.add(value));
    }

    /// The figures are of all finite values, with the zeros that a sparse matrix does not store.
    pub fn lines(&self, places: f64, subject: &str) -> Vec<String> {
        let Figures { mut least, mut greatest, sum, finite, nonzero, not_a_number, infinite } =
            *self;
        let all_finite = places - (not_a_number + infinite) as f64;
        if all_finite > finite as f64 {
            (least, greatest) = (least.min(0.0), greatest.max(0.0));
        }
        let mut counts = format!(
            "non-zero {} ({})",
            text::count(nonzero),
            text::percent(nonzero as f64 / places)
        );
        for (name, count) in [("NaN", not_a_number), ("infinite", infinite)]
            .into_iter()
            .filter(|&(_, count)| count > 0)
        {
            counts += &format!("   {name} {}", text::count(count));
        }
        let [least, greatest, mean, sum] =
            [least, greatest, sum / all_finite, sum].map(text::float);
        let values = format!("{subject}min {least}   max {greatest}   mean {mean}   sum {sum}");
        (all_finite > 0.0).then_some(values).into_iter().chain([counts]).collect()
    }
}
