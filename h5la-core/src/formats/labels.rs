//! The names that carry over from format to format.

use std::borrow::Cow;

/// The labels of one axis that carry over from format to format, each with one string for each
/// row or column.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    /// Gene symbols, barcodes, or any other names.
    pub names: Option<Vec<String>>,
    /// Stable identifiers, such as Ensembl's.
    pub ids: Option<Vec<String>>,
    /// Feature types, such as `Gene Expression`.
    pub types: Option<Vec<String>>,
    /// The genome of each feature.
    pub genomes: Option<Vec<String>>,
}

impl Labels {
    /// The names, ids, types and genomes, each with its key in some format, where it is present.
    pub(crate) fn keyed<K>(&self, keys: [K; 4]) -> impl Iterator<Item = (K, &[String])> {
        let lists = [&self.names, &self.ids, &self.types, &self.genomes];
        keys.into_iter().zip(lists).filter_map(|(key, list)| Some((key, list.as_deref()?)))
    }

    /// The names, or what stands in for them in a format that needs some: ids, or else numbers.
    pub(super) fn names_or_default(&self, count: usize) -> Cow<'_, [String]> {
        let given = self.names.as_deref().or(self.ids.as_deref());
        given.map_or_else(|| (0..count).map(|index| index.to_string()).collect(), Cow::Borrowed)
    }
}
