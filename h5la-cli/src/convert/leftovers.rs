//! What a conversion leaves behind in its source.

use std::collections::HashSet;

use anyhow::Result;
use h5la::storage::Node;
use h5la::{Annotations, Labels};

use crate::input::{Contents, Input};
use crate::text;

/// Attributes by which a format or a library describes its own files. They hold none of the user's data.
const OWN_ATTRIBUTES: &str = "axis CLASS dims encoding-type encoding-version filetype FILTERS format \
    h5la_order h5sparse_format h5sparse_shape LOOM_SPEC_VERSION PYTABLES_FORMAT_VERSION shape TITLE \
    VERSION version";

/// The members of a sparse matrix's group that are the matrix itself, in one format or another.
const OWN_MEMBERS: &str = "data indices indptr shape ir jc a b w _all_tag_keys";

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|own| own == name)
}

/// One phrase for each kind of thing that stays behind when the matrix at `path` is converted.
/// `annotations` are those of its rows and columns in the source, each with its labels that the
/// new file has no place for.
pub fn list(
    input: &Input,
    path: &str,
    annotations: [(&Annotations, Labels); 2],
) -> Result<Vec<String>> {
    let (Contents { listing, vectors }, root) = (input.contents()?, Node::new(&input.file));
    let tables: HashSet<&str> =
        annotations.iter().flat_map(|(axis, _)| axis.paths()).map(String::as_str).collect();
    let is_left = |other: &String| {
        other != path && other != "/attrs/LOOM_SPEC_VERSION" && !tables.contains(&**other)
    };

    let matrices = listing.matrices.iter().map(|entry| entry.path.clone());
    let others = (vectors.iter().map(|(path, _)| path.clone()))
        .chain(listing.others.iter().cloned())
        .chain(listing.problems.iter().map(|(path, _)| path.clone()))
        .chain(strays(&root, path, &tables));
    let [rows, columns] = annotations.each_ref().map(|(axis, dropped)| {
        let labels =
            [("ids", &dropped.ids), ("types", &dropped.types), ("genomes", &dropped.genomes)];
        let labels = labels.into_iter().filter_map(|(key, list)| list.is_some().then_some(key));
        axis.other_keys().into_iter().chain(labels).map(str::to_owned).collect()
    });
    let owners = [Some(root.clone()), root.open(path).ok()].into_iter().flatten();
    let mut attributes: Vec<String> =
        owners.flat_map(|owner| owner.attribute_names().unwrap_or_default()).collect();
    attributes.retain(|name| !is_among(name, OWN_ATTRIBUTES) && !name.starts_with("MATLAB_"));
    attributes.sort();
    attributes.dedup();

    let kinds: [(&str, Vec<String>); 5] = [
        ("matrices", matrices.filter(is_left).collect()),
        ("row annotations", rows),
        ("column annotations", columns),
        ("other objects", others.filter(is_left).collect()),
        ("attributes", attributes),
    ];
    let present = kinds.iter().filter(|(_, names)| !names.is_empty());
    Ok(present.map(|(kind, names)| format!("{kind} {}", text::some_of(names))).collect())
}

/// What a sparse matrix's group holds besides the matrix. A listing does not look in there.
fn strays(root: &Node, group: &str, tables: &HashSet<&str>) -> Vec<String> {
    let names = root.open(group).and_then(|group| group.member_names()).unwrap_or_default();
    let paths = names
        .iter()
        .filter(|name| !is_among(name, OWN_MEMBERS))
        .map(|name| format!("{}/{name}", group.trim_end_matches('/')));
    let leads_to_table =
        |path: &str| tables.iter().any(|table| table.starts_with(&format!("{path}/")));
    paths
        .flat_map(
            |path| if leads_to_table(&path) { strays(root, &path, tables) } else { vec![path] },
        )
        .collect()
}
