//! A spy plot or a heat map, for the terminal or as a PNG file.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};
use colorous::Color;

use super::grid::Grid;
use super::survey::Survey;
use crate::text;

/// From the least to the greatest, for output without colours.
const SHADES: [char; 5] = ['·', '░', '▒', '▓', '█'];

const TERMINAL_PIXELS: [usize; 2] = [40, 96];
const TERMINAL_ASPECTS: [f64; 2] = [0.8, 6.0];
const TERMINAL_ZOOM: usize = 4;
const PNG_PIXELS: [usize; 2] = [1024, 1024];
const PNG_ASPECTS: [f64; 2] = [1.0 / 6.0, 6.0];

pub struct Picture<'a> {
    grid: &'a Grid,
    is_spy: bool,
}

/// The pixels, row by row, each from 0 to 1 or blank, and the values that 0 and 1 stand for.
struct Image {
    levels: Vec<Option<f64>>,
    range: Option<[f64; 2]>,
}

impl<'a> Picture<'a> {
    pub fn of(survey: &'a Survey) -> Self {
        Self { grid: &survey.grid, is_spy: survey.is_sparse }
    }

    /// How many bins the pictures need. A terminal's pixel has a few, so that its edges lie about right.
    pub fn bins(is_saved: bool) -> [usize; 2] {
        if is_saved { PNG_PIXELS } else { TERMINAL_PIXELS.map(|pixels| 4 * pixels) }
    }

    /// The height and width within `room` that have the matrix's proportions, as far as `aspects`,
    /// the least and the greatest ratio of width to height, allow.
    fn fit(&self, room: [usize; 2], aspects: [f64; 2]) -> [f64; 2] {
        let [rows, columns] = self.grid.shape.map(|len| len as f64);
        let aspect = (columns / rows).clamp(aspects[0], aspects[1]);
        let height = (room[0] as f64).min(room[1] as f64 / aspect);
        [height, height * aspect]
    }

    /// A character is twice as high as it is wide, and holds `pixels_down` pixels. Where an axis is
    /// enlarged, each of its bins gets equally many.
    fn terminal_size(&self, width: usize, pixels_down: usize) -> [usize; 2] {
        let room = [TERMINAL_PIXELS[0], width.saturating_sub(2).clamp(1, TERMINAL_PIXELS[1])];
        let (size, counts) = (self.fit(room, TERMINAL_ASPECTS), self.grid.counts());
        [(0, pixels_down), (1, 2)].map(|(axis, halves)| {
            let len = size[axis] as usize * halves / 2;
            match len / counts[axis] {
                0 => len.max(1),
                zoom => counts[axis] * zoom.min(TERMINAL_ZOOM * halves / 2),
            }
        })
    }

    /// A pixel is a whole number of bins, or a bin of pixels, so that no false stripes appear.
    fn png_size(&self) -> [usize; 2] {
        let (size, counts) = (self.fit(PNG_PIXELS, PNG_ASPECTS), self.grid.counts());
        [0, 1].map(|axis| match size[axis] / counts[axis] as f64 {
            zoom @ 1.0.. => counts[axis] * zoom.round() as usize,
            zoom => counts[axis].div_ceil(zoom.recip().round() as usize),
        })
    }

    fn image(&self, size: [usize; 2]) -> Image {
        let patches = self.grid.patches(size).into_iter();
        let values: Vec<_> =
            patches.map(|patch| if self.is_spy { patch.density() } else { patch.mean() }).collect();
        let range = values
            .iter()
            .flatten()
            .map(|&value| [value; 2])
            .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        // Densities span orders of magnitude. Halving keeps the difference of any two means finite.
        let scaled = |value: f64| if self.is_spy { value.ln() } else { value / 2.0 };
        let [low, high] = range.unwrap_or_default().map(scaled);
        let level = |value| if high > low { (scaled(value) - low) / (high - low) } else { 1.0 };
        Image { levels: values.into_iter().map(|value| value.map(level)).collect(), range }
    }

    fn colour(&self, level: f64) -> Color {
        // A spy plot lies on the background, so it avoids colours near white and near black.
        match self.is_spy {
            true => colorous::PLASMA.eval_continuous(0.85 - 0.65 * level),
            false => colorous::VIRIDIS.eval_continuous(level),
        }
    }

    /// The framed picture and its legend, no wider than `width`.
    pub fn lines(&self, width: usize, has_colours: bool) -> Vec<String> {
        let pixels_down = if has_colours { 2 } else { 1 };
        let [height, width] = self.terminal_size(width, pixels_down);
        let Image { levels, range } = self.image([height, width]);
        let draw = |upper: &[Option<f64>], lower: &[Option<f64>]| match has_colours {
            true => self.half_blocks(upper, lower),
            false => upper.iter().map(|level| level.map_or(' ', shade)).collect(),
        };
        let body = levels
            .chunks(width * pixels_down)
            .map(|line| format!("│{}│", draw(&line[..width], &line[width..])));
        let legend = range.map(|range| {
            let steps = if has_colours { 16 } else { SHADES.len() };
            let ramp: Vec<_> =
                (0..steps).map(|step| Some(step as f64 / (steps - 1) as f64)).collect();
            let [low, high] =
                range.map(if self.is_spy { text::percent } else { |value| text::float(value) });
            let subject = if self.is_spy { "non-zero" } else { "mean" };
            match low == high {
                true => format!("{subject} {low} {}", draw(&[Some(1.0)], &[Some(1.0)])),
                false => format!("{subject} {low} {} {high}", draw(&ramp, &ramp)),
            }
        });
        let rule = "─".repeat(width);
        [format!("┌{rule}┐")]
            .into_iter()
            .chain(body)
            .chain([format!("└{rule}┘")])
            .chain(legend)
            .collect()
    }

    fn half_blocks(&self, upper: &[Option<f64>], lower: &[Option<f64>]) -> String {
        let has_all_colours =
            std::env::var("COLORTERM").is_ok_and(|kind| kind == "truecolor" || kind == "24bit");
        let code = |level: f64| match self.colour(level) {
            Color { r, g, b } if has_all_colours => format!("2;{r};{g};{b}"),
            colour => format!("5;{}", nearest_of_256(colour)),
        };
        let mut line = String::new();
        for (column, &upper) in upper.iter().enumerate() {
            let _ = match (upper, lower.get(column).copied().flatten()) {
                (Some(upper), Some(lower)) => {
                    write!(line, "\x1b[38;{};48;{}m▀\x1b[0m", code(upper), code(lower))
                }
                (Some(upper), None) => write!(line, "\x1b[38;{}m▀\x1b[0m", code(upper)),
                (None, Some(lower)) => write!(line, "\x1b[38;{}m▄\x1b[0m", code(lower)),
                (None, None) => write!(line, " "),
            };
        }
        line
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let size = self.png_size();
        let colour =
            |level: Option<f64>| level.map_or([u8::MAX; 3], |level| self.colour(level).as_array());
        let pixels: Vec<u8> = self.image(size).levels.into_iter().flat_map(colour).collect();
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, size[1] as u32, size[0] as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&pixels)?;
        writer.finish()?;
        std::fs::write(path, bytes).context("cannot save the picture")
    }
}

fn shade(level: f64) -> char {
    SHADES[((level * SHADES.len() as f64) as usize).min(SHADES.len() - 1)]
}

/// The nearest colour in the 6 x 6 x 6 cube of a 256-colour terminal.
fn nearest_of_256(colour: Color) -> u8 {
    const LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];
    let step = |part: u8| {
        (0..6).min_by_key(|&step| LEVELS[usize::from(step)].abs_diff(part)).unwrap_or(0u8)
    };
    16 + 36 * step(colour.r) + 6 * step(colour.g) + step(colour.b)
}
