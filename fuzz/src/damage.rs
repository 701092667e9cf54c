//! Changes to a sound file that leave it valid HDF5.

use std::collections::BTreeSet;

use h5la::File;
use h5la::hdf5::{self, Container, Group, Location, LocationType, Result};
use h5la::storage::Node;
use hdf5_metno_sys::h5o::H5Oincr_refcount;

use crate::Choices;
use crate::content::{Content, Vocabulary, number_type};

impl Vocabulary {
    /// The paths of a file, and as words `extra`, its names and the start of its text.
    pub fn of(file: &File, extra: &[&str]) -> Self {
        let (mut paths, mut words) = (vec!["/".to_owned()], BTreeSet::new());
        collect_paths(file, &mut paths);
        for path in &paths {
            let Ok(owner) = open(file, path) else { continue };
            for name in owner.attr_names().unwrap() {
                words.extend(h5la::read_attribute::<String, _>(&owner, &name));
                words.insert(name);
            }
            words.extend(h5la::read::<String, _>(file, path));
            words.extend(path.rsplit('/').next().map(str::to_owned));
        }
        words.retain(|word| word.len() < 40 && !word.contains('\0'));
        let odd = ["", ".", "/", "../x", "\u{1b}[2J", "r", "i", "real", "imag", "TRUE", "FALSE"];
        words.extend(odd.iter().chain(extra).map(|&word| word.to_owned()));
        Self { words: words.into_iter().collect(), paths }
    }
}

fn collect_paths(group: &Group, paths: &mut Vec<String>) {
    for name in group.member_names().unwrap() {
        paths.push(format!("{}/{name}", group.name().trim_end_matches('/')));
        if group.loc_type_by_name(&name).is_ok_and(|kind| kind == LocationType::Group) {
            collect_paths(&group.group(&name).unwrap(), paths);
        }
    }
}

fn open(file: &File, path: &str) -> Result<Location> {
    Node::new(file).open(path).and_then(|node| node.to_location()).map_err(|e| e.to_string().into())
}

/// Makes a few changes, and returns the paths at which it tried.
pub fn damage<'a>(file: &File, vocabulary: &'a Vocabulary, choices: &mut Choices) -> Vec<&'a str> {
    let changes = *choices.pick(&[1, 1, 1, 2, 2, 3, 5]);
    let mut change = |_| {
        let path = choices.pick(&vocabulary.paths).as_str();
        // The change may not apply, or an earlier one may have removed the object.
        let _ = open(file, path).and_then(|object| match choices.below(3) {
            0 if !object.attr_names()?.is_empty() => {
                change_attribute(file, &object, vocabulary, choices)
            }
            _ => change_object(file, path, &object, vocabulary, choices),
        });
        path
    };
    (0..changes).map(&mut change).collect()
}

/// The same numbers but for one, most often in the same type.
fn edited(old: &Container, choices: &mut Choices) -> Result<Content> {
    if !(1..10_000).contains(&old.space()?.size()) {
        return Err("there is nothing to edit, or too much".into());
    }
    let mut values = old.read_raw::<i64>()?;
    let place = choices.below(values.len());
    values[place] = choices.number();
    let datatype = if choices.one_in(3) { number_type(choices) } else { old.dtype()? };
    Ok(Content::numbers(datatype, &old.shape(), values))
}

fn replacement(
    file: &File,
    old: Option<&Container>,
    vocabulary: &Vocabulary,
    choices: &mut Choices,
) -> Result<Content> {
    let edit = old.filter(|_| choices.one_in(2)).and_then(|old| edited(old, choices).ok());
    let shape = old.map(Container::shape).unwrap_or_default();
    edit.map_or_else(|| Content::any(choices, file, vocabulary, &shape), Ok)
}

fn change_attribute(
    file: &File,
    owner: &Location,
    vocabulary: &Vocabulary,
    choices: &mut Choices,
) -> Result<()> {
    let own = owner.attr_names()?;
    let names = if own.is_empty() || choices.one_in(4) { &vocabulary.words } else { &own };
    let name = choices.pick(names);
    let content = replacement(file, owner.attr(name).ok().as_deref(), vocabulary, choices)?;
    if own.contains(name) {
        owner.delete_attr(name)?;
    }
    if choices.one_in(8) { Ok(()) } else { content.save_as_attribute(owner, name).map(drop) }
}

fn change_object(
    file: &File,
    path: &str,
    object: &Location,
    vocabulary: &Vocabulary,
    choices: &mut Choices,
) -> Result<()> {
    let (other, old) = (choices.pick(&vocabulary.paths), file.dataset(path).ok());
    let content = replacement(file, old.as_deref(), vocabulary, choices)?;
    let mut member = || format!("{path}/{}", choices.pick(&vocabulary.words));
    let (member, change) = (member(), choices.below(16));
    match change {
        0 => return change_attribute(file, object, vocabulary, choices),
        1 => return file.link_hard(other, &member),
        2 => return content.save_as_dataset(choices, file, &member).map(drop),
        _ => {}
    }
    // References may still lead to the object, so its space must not be used again.
    // SAFETY: the lock is held, and the call takes no pointer.
    hdf5::sync::sync(|| unsafe { H5Oincr_refcount(object.id()) });
    file.unlink(path)?;
    match change {
        3 => Ok(()),
        4 => file.link_hard(other, path),
        5 => file.link_soft(other, path),
        6 => file.create_group(path).map(drop),
        _ => {
            let new = content.save_as_dataset(choices, file, path)?;
            object.attr_names()?.iter().for_each(|name| copy_attribute(object, &new, name));
            Ok(())
        }
    }
}

/// Keeps the marks by which a dataset is recognised, as far as they are text or numbers.
fn copy_attribute(from: &Location, to: &Location, name: &str) {
    let _ = match h5la::read_attribute::<String, _>(from, name) {
        Ok(text) => h5la::write_attribute(to, name, &text),
        Err(_) => h5la::read_attribute::<ndarray::ArrayD<i64>, _>(from, name)
            .and_then(|numbers| h5la::write_attribute(to, name, &numbers)),
    };
}
