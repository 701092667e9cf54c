//! Arbitrary bytes, read as a series of choices.

/// Once the bytes run out, every choice is the first.
pub struct Choices<'a>(std::slice::Iter<'a, u8>);

impl<'a> Choices<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.iter())
    }

    pub fn byte(&mut self) -> u8 {
        self.0.next().copied().unwrap_or(0)
    }

    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        (0..len).map(|_| self.byte()).collect()
    }

    pub fn below(&mut self, end: usize) -> usize {
        let high = if end > 256 { usize::from(self.byte()) << 8 } else { 0 };
        (high | usize::from(self.byte())) % end.max(1)
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == times - 1
    }

    pub fn pick<'t, T>(&mut self, items: &'t [T]) -> &'t T {
        &items[self.below(items.len())]
    }

    /// Most often a small number, and otherwise one at the edge of some integer type.
    pub fn number(&mut self) -> i64 {
        match self.byte() {
            small @ 0..160 => i64::from(small % 10),
            medium @ 160..200 => i64::from(medium - 150),
            negative @ 200..216 => 199 - i64::from(negative),
            edge => (1i64 << self.pick(&[7, 8, 15, 16, 31, 32, 40, 62, 63]))
                .wrapping_sub((edge % 2).into()),
        }
    }

    /// Up to six indices below `extent`, in any order and with repeats.
    pub fn indices(&mut self, extent: usize) -> Vec<usize> {
        (0..self.below(7)).filter(|_| extent > 0).map(|_| self.below(extent)).collect()
    }
}
