//! The first and last rows and columns of a matrix, with their names.

use anyhow::Result;
use console::measure_text_width;
use h5la::Info;

use super::cells::Selection;
use crate::input::Input;
use crate::{terminal, text};

/// Stands for the rows or columns that are left out.
pub const GAP: &str = "…";

const AT_EACH_END: usize = 4;
const LONGEST_NAME: usize = 20;

/// The first and last `count` indices below `len`, with `None` for those between.
pub fn ends(len: usize, count: usize) -> Vec<Option<usize>> {
    match len <= 2 * count + 1 {
        true => (0..len).map(Some).collect(),
        false => (0..count).map(Some).chain([None]).chain((len - count..len).map(Some)).collect(),
    }
}

/// A table no wider than `width`, if it can be. Of more than two axes, it shows the first slice.
pub fn lines(input: &Input, path: &str, info: &Info, width: usize) -> Result<Vec<String>> {
    let len = |axis| info.shape.get(axis).copied().unwrap_or(1);
    let [rows, columns] = [0, 1].map(|axis| ends(len(axis), AT_EACH_END));
    let picked = [&rows, &columns].map(|ends| ends.iter().flatten().copied().collect::<Vec<_>>());
    let indices = |axis| picked.get(axis).cloned().unwrap_or(vec![0]);
    let selection = Selection { input, indices: (0..info.shape.len()).map(indices).collect() };
    let cells = selection.cells(path, &info.element)?;
    if info.shape.is_empty() {
        return Ok(cells);
    }
    let row_names = names(
        input.options.clone().rows(picked[0].clone()).row_names(&input.file, path),
        &picked[0],
    );
    let column_names = match info.shape.len() {
        1 => vec![String::new()],
        _ => names(selection.options().col_names(&input.file, path), &picked[1]),
    };

    let table = |columns: &[Option<usize>]| {
        let position = |axis: usize, index: Option<usize>| {
            picked[axis].iter().position(|&own| Some(own) == index)
        };
        let line = |name: &str, cell: &dyn Fn(usize) -> String| {
            let cells =
                columns.iter().map(|&column| position(1, column).map_or(GAP.to_owned(), cell));
            [name.to_owned()].into_iter().chain(cells).collect()
        };
        let corner = if info.shape.len() > 2 {
            format!("[:, :{}]", ", 0".repeat(info.shape.len() - 2))
        } else {
            String::new()
        };
        let heading =
            (info.shape.len() > 1).then(|| line(&corner, &|column| column_names[column].clone()));
        let body = rows.iter().map(|&row| match position(0, row) {
            Some(row) => {
                line(&row_names[row], &|column| cells[row * picked[1].len() + column].clone())
            }
            None => line(GAP, &|_| GAP.to_owned()),
        });
        text::table(&heading.into_iter().chain(body).collect::<Vec<_>>(), |column| column > 0)
    };
    let fits = |lines: &Vec<String>| lines.iter().all(|line| measure_text_width(line) <= width);
    let mut narrowing = (2..=AT_EACH_END).rev().map(|count| table(&ends(len(1), count)));
    Ok(narrowing.find(fits).unwrap_or_else(|| table(&ends(len(1), 1))))
}

/// The names, or else the indices. Broken names are no reason to hide the values.
fn names(read: h5la::Result<Option<Vec<String>>>, indices: &[usize]) -> Vec<String> {
    match read.inspect_err(|error| terminal::note(format_args!("cannot read the names: {error}"))) {
        Ok(Some(names)) => names.iter().map(|name| text::shortened(name, LONGEST_NAME)).collect(),
        _ => indices.iter().map(usize::to_string).collect(),
    }
}
