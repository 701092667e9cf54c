//! Writing one value in AnnData's encoding, outside an AnnData.

use super::{Source, Write, WriteOptions};
use crate::error::ensure;
use crate::{Group, Result};

/// Saves a value as one AnnData element, which `anndata.io.read_elem` opens, in any HDF5 file.
/// Inside an AnnData, [`write`](fn@crate::write) does so by itself.
pub fn write_anndata_element<M: Write<L> + ?Sized, L>(
    parent: &Group,
    name: &str,
    value: &M,
) -> Result<()> {
    WriteOptions::new().write_anndata_element(parent, name, value)
}

impl WriteOptions {
    /// As [`write_anndata_element`], with these options.
    pub fn write_anndata_element<M: Write<L> + ?Sized, L>(
        &self,
        parent: &Group,
        name: &str,
        value: &M,
    ) -> Result<()> {
        let ((target, place), source) = (self.target(parent, name)?, value.source());
        let build = || {
            ensure!(
                !matches!(source, Source::Group(_)),
                Type,
                "an element is a matrix, a scalar or strings"
            );
            let target = target.for_anndata_element()?;
            target.commit(&place, &self.build(place.parent(), &target, &source)?)
        };
        build().map_err(|error| place.locate(error))
    }
}
