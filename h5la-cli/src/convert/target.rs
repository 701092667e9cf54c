//! The formats that `convert` writes, and what their rows stand for.

use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use h5la::Format;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Target {
    #[value(name = "10x")]
    Tenx,
    H5ad,
    Loom,
    Mat,
    H5la,
}

impl Target {
    /// The format that the user names, or else the file's extension.
    pub fn choose(named: Option<Self>, file: &Path) -> Result<Self> {
        let extension = file.extension().unwrap_or_default().to_string_lossy();
        named.or_else(|| Self::from_str(&extension, true).ok()).with_context(|| {
            format!("the name {file:?} does not tell the format; add --to with 10x, h5ad, loom, mat or h5la")
        })
    }

    pub fn format(self) -> Format {
        match self {
            Self::Tenx => Format::Tenx,
            Self::H5ad => Format::AnnData,
            Self::Loom => Format::Loom,
            Self::Mat => Format::Matlab,
            Self::H5la => Format::H5la,
        }
    }

    pub fn names_its_matrix(self) -> bool {
        matches!(self, Self::Mat | Self::H5la)
    }

    /// Whether a matrix must be transposed to keep its meaning in this format.
    pub fn transposes(self, source: Format, path: &str) -> bool {
        let meanings = rows_are_cells(source, path).zip(rows_are_cells(self.format(), ""));
        meanings.is_some_and(|(from, to)| from != to)
    }
}

/// Whether the rows are cells or samples, rather than genes or features, if the format says.
fn rows_are_cells(format: Format, path: &str) -> Option<bool> {
    let group = path.rsplit('/').nth(1).unwrap_or_default();
    match format {
        Format::AnnData if path.split('/').any(|name| name == "uns") => None,
        Format::AnnData => Some(!matches!(group, "varm" | "raw.varm" | "varp")),
        Format::Loom => Some(group.starts_with("col_")),
        Format::H5Seurat => Some(group == "graphs" || path.ends_with("/cell.embeddings")),
        Format::Tenx | Format::Biom => Some(false),
        _ => None,
    }
}
