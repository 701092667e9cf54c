//! What a conversion leaves behind in its source.

use anyhow::Result;
use h5la::storage::Node;
use h5la::{Annotations, Labels};

use crate::input::{Contents, Input};
use crate::text;

/// Attributes by which a format or a library describes its own files. They hold none of the user's data.
const BOOKKEEPING: [&str; 16] = [
    "axis",
    "CLASS",
    "dims",
    "encoding-type",
    "encoding-version",
    "filetype",
    "FILTERS",
    "format",
    "h5la_order",
    "h5sparse_format",
    "h5sparse_shape",
    "LOOM_SPEC_VERSION",
    "PYTABLES_FORMAT_VERSION",
    "shape",
    "VERSION",
    "version",
];

/// One phrase for each kind of thing that stays behind when the matrix at `path` is converted.
/// `annotations` are those of its rows and columns, and `dropped` the column labels with no place.
pub fn list(
    input: &Input,
    path: &str,
    annotations: &[Annotations; 2],
    dropped: &Labels,
) -> Result<Vec<String>> {
    let Contents { listing, vectors } = input.contents()?;
    let tables: Vec<&String> = annotations.iter().flat_map(Annotations::paths).collect();
    let is_accounted_for = |other: &String| other == path || tables.contains(&other);
    let matrices = listing.matrices.into_iter().map(|entry| entry.path);
    let others = vectors
        .into_iter()
        .map(|(path, _)| path)
        .chain(listing.others)
        .chain(listing.problems.into_iter().map(|(path, _)| path));

    let [rows, mut columns] = annotations.each_ref().map(Annotations::other_keys);
    let labels = [("ids", &dropped.ids), ("types", &dropped.types), ("genomes", &dropped.genomes)];
    columns.extend(labels.into_iter().filter_map(|(key, list)| list.is_some().then_some(key)));
    let owned = |keys: Vec<&str>| keys.into_iter().map(str::to_owned).collect();

    let root = Node::new(&input.file);
    let owners = [Some(root.clone()), root.open(path).ok()].into_iter().flatten();
    let attributes = owners.flat_map(|owner| owner.attribute_names().unwrap_or_default());
    let is_users = |name: &String| !BOOKKEEPING.contains(&&**name) && !name.starts_with("MATLAB_");

    let kinds: [(&str, Vec<String>); 5] = [
        ("matrices", matrices.filter(|other| !is_accounted_for(other)).collect()),
        ("row annotations", owned(rows)),
        ("column annotations", owned(columns)),
        ("other objects", others.filter(|other| !is_accounted_for(other)).collect()),
        ("attributes", attributes.filter(is_users).collect()),
    ];
    let present = kinds.iter().filter(|(_, names)| !names.is_empty());
    Ok(present.map(|(kind, names)| format!("{kind} {}", text::some_of(names))).collect())
}
