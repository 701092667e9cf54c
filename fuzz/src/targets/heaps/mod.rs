//! The parsing of a heap collection of strings. It is called directly, as a read hands any
//! collection that it refuses on to libhdf5.

// A link to core's private module, which packaging follows as it would not a `#[path]`.
#[allow(dead_code, reason = "references are only numbers")]
mod collection;

use crate::Choices;

pub fn run(choices: &mut Choices) -> bool {
    let lens: Vec<usize> = (0..=choices.below(8)).map(|_| choices.below(2000)).collect();
    let mut builder = collection::Builder::default();
    let mut headers = vec![0];
    for &len in &lens {
        builder.add(&vec![b'a'; len]);
        headers.push(builder.bytes.len() - collection::object_bytes(len));
    }
    headers.push(builder.bytes.len());
    builder.close();

    let mut bytes = builder.bytes.clone();
    for _ in 0..choices.below(4) {
        let place = choices.pick(&headers) + choices.below(collection::HEADER_BYTES);
        bytes.get_mut(place).into_iter().for_each(|byte| *byte = choices.byte());
    }
    let mut objects = Vec::new();
    let stated = collection::size(&bytes).and_then(|size| bytes.get(..size));
    let Some(stated) =
        stated.filter(|stated| collection::find_objects(stated, &mut objects).is_some())
    else {
        assert!(bytes != builder.bytes);
        return false;
    };
    let found = objects.iter().flatten().map(|at| &stated[at.start as usize..at.end as usize]);
    let found: Vec<usize> = found.map(<[u8]>::len).collect();
    assert!(found == lens || bytes != builder.bytes);
    true
}
