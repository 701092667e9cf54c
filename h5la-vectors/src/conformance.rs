//! The test that every schema should pass.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

use h5la_core::Result;
use h5la_core::hdf5::{Dataset, File, Group};
use h5la_core::storage::{ensure, error};

use crate::compatibility::compare;
use crate::layout::{Column, STOPS, VALUES};
use crate::representations::record::Fields;
use crate::{Batch, H5Vec, Hints, Layout, Ragged, Schema, UntypedVec, VecOptions};

/// Tests a schema from the pure layer up to a file in memory, and says which step failed.
///
/// `schema` makes the schema afresh on each call. `values` should be varied, and equal themselves;
/// `invalid` are values that encoding must refuse. The steps are:
///
/// 1. Values survive encoding and decoding, singly and in batches, and invalid ones are refused.
/// 2. The stored layout reads back the same without the type, and the datasets are as it promises.
/// 3. Creating, pushing, copying, reading, reopening and compressing keep the values.
/// 4. Empty copies are made and opened.
/// 5. The schema works as a record's field and as the items of a sequence.
/// 6. A file that lacks a dataset, or has a short one, is refused on opening.
/// 7. Decoding does not panic on a file whose values are all wrong.
pub fn check_schema<S>(
    schema: impl Fn() -> S,
    values: &[S::Value],
    invalid: &[S::Value],
) -> Result<()>
where
    S: Schema<Value: PartialEq + Debug + 'static>,
{
    static FILES: AtomicUsize = AtomicUsize::new(0);
    ensure!(!values.is_empty(), InvalidInput, "the check needs at least one value");
    let name = format!("h5la-conformance-{}", FILES.fetch_add(1, Ordering::Relaxed));
    let file =
        File::with_options().with_fapl(|access| access.core_filebacked(false)).create(name)?;
    let check = Check { schema: &schema, layout: schema().layout(), values, invalid, file };
    let step = |name: &str, run: &dyn Fn() -> Result<()>| match catch_unwind(AssertUnwindSafe(run))
    {
        Ok(outcome) => outcome.map_err(|cause| error!(Codec, "{name}: {cause}")),
        Err(_) => Err(error!(Codec, "{name}: the schema panicked")),
    };
    step("the layout", &|| check.layout.validate())?;
    step("encoding and decoding", &|| check.singly())?;
    step("batches", &|| check.in_batches())?;
    step("invalid values", &|| check.refusals())?;
    step("the stored layout", &|| check.stored_layout())?;
    step("vector operations", &|| check.operations("plain", VecOptions::new()))?;
    step("compression", &|| check.operations("gzip", VecOptions::new().gzip(1).chunk_len(3)))?;
    step("empty vectors", &|| check.empty())?;
    step("nesting", &|| check.nested())?;
    step("incomplete files", &|| check.incomplete())?;
    step("untrusted values", &|| check.untrusted())
}

struct Check<'a, S: Schema> {
    schema: &'a dyn Fn() -> S,
    layout: Layout,
    values: &'a [S::Value],
    invalid: &'a [S::Value],
    file: File,
}

fn same<T: PartialEq + Debug>(found: &[T], expected: &[T]) -> Result<()> {
    ensure!(found == expected, Codec, "expected {expected:?}, found {found:?}");
    Ok(())
}

/// The path and row shape of each dataset that a layout promises.
fn promised(layout: &Layout, path: &str, datasets: &mut Vec<(String, Vec<usize>)>) {
    let row = |column: &Column| column.dataset_shape(0).split_off(1);
    datasets.extend(layout.column().map(|column| (format!("{path}/{VALUES}"), row(column))));
    datasets.extend(layout.has_stops().then(|| (format!("{path}/{STOPS}"), Vec::new())));
    for member in layout.members() {
        let path = format!("{path}/{}", member.name);
        match layout.direct_column(member) {
            Some(column) => datasets.push((path, row(column))),
            None => promised(&member.layout, &path, datasets),
        }
    }
}

impl<S: Schema<Value: PartialEq + Debug + 'static>> Check<'_, S> {
    fn singly(&self) -> Result<()> {
        let (schema, mut batch) = ((self.schema)(), Batch::new(&self.layout));
        for (index, value) in self.values.iter().enumerate() {
            schema.encode(value, &mut batch)?;
            batch.validate(&self.layout, index + 1)?;
        }
        let decoded = (0..self.values.len()).map(|index| schema.decode(&batch, index));
        same(&decoded.collect::<Result<Vec<_>>>()?, self.values)
    }

    fn in_batches(&self) -> Result<()> {
        let (schema, mut batch, len) =
            ((self.schema)(), Batch::new(&self.layout), self.values.len());
        schema.encode_batch(self.values, &mut batch)?;
        schema.encode_batch(&[], &mut batch)?;
        schema.encode_batch(self.values, &mut batch)?;
        batch.validate(&self.layout, 2 * len)?;
        same(&[schema.decode(&batch, len)?], &self.values[..1])?;
        let mut decoded = Vec::new();
        for range in [len..len + 1, 0..0, 1..len] {
            schema.decode_batch(&batch, range, &mut decoded)?;
        }
        same(&decoded, self.values)
    }

    fn refusals(&self) -> Result<()> {
        let mut vector = self.copy("refusals")?;
        for value in self.invalid {
            let is_refused = vector.push(value).is_err()
                && vector.extend_from_slice(std::slice::from_ref(value)).is_err();
            ensure!(is_refused, Codec, "{value:?} was accepted");
        }
        vector.close()?;
        same(&self.open("refusals")?.to_vec()?, self.values)
    }

    fn copy(&self, name: &str) -> Result<H5Vec<S::Value>> {
        VecOptions::new().replace().copy_with(&self.file, name, (self.schema)(), self.values)
    }

    fn open(&self, name: &str) -> Result<H5Vec<S::Value>> {
        VecOptions::new().open_with(&self.file, name, (self.schema)())
    }

    fn datasets(&self, name: &str) -> Vec<(String, Vec<usize>)> {
        let mut datasets = Vec::new();
        promised(&self.layout, &format!("{name}/data"), &mut datasets);
        datasets
    }

    fn stored_layout(&self) -> Result<()> {
        self.copy("layout")?;
        let untyped = UntypedVec::open(&self.file, "layout")?;
        compare(&(self.schema)().layout(), untyped.layout(), false)?;
        same(&[untyped.layout().to_string()], &[self.layout.to_string()])?;
        same(&[untyped.range(..)?.len()], &[self.values.len()])?;
        self.datasets("layout")
            .iter()
            .try_for_each(|(path, row)| same(&self.file.dataset(path)?.shape()[1..], row))
    }

    fn operations(&self, name: &str, options: VecOptions) -> Result<()> {
        let (values, len) = (self.values, self.values.len());
        let mut vector = options.create_with(&self.file, name, (self.schema)())?;
        values.iter().try_for_each(|value| vector.push(value))?;
        same(&vector.to_vec()?, values)?;
        vector.flush()?;
        vector.extend(values)?;
        vector.close()?;
        let mut vector = self.open(name)?;
        vector.extend_from_slice(values)?;
        for (index, value) in values.iter().enumerate() {
            same(&[vector.get(len + index)?.as_ref()], &[Some(value)])?;
        }
        same(&vector.range(1..len)?, &values[1..])?;
        let all = vector.iter().collect::<Result<Vec<_>>>()?;
        same(&[all.len()], &[3 * len])?;
        all.chunks(len).try_for_each(|third| same(third, values))
    }

    fn empty(&self) -> Result<()> {
        VecOptions::new().copy_with(&self.file, "empty", (self.schema)(), &self.values[..0])?;
        same(&self.open("empty")?.to_vec()?, &[])
    }

    fn nested(&self) -> Result<()> {
        let mut fields = Fields::<(S::Value, Vec<S::Value>)>::new(&Hints::new())?;
        let one = fields.add("one", |_| Ok(Box::new((self.schema)())))?;
        let many = fields.add("many", |_| Ok(Box::new(Ragged((self.schema)()))))?;
        let record = fields.finish(
            (one, many),
            |(one, many), value, batch| {
                one.encode(&value.0, batch).and_then(|()| many.encode(&value.1, batch))
            },
            |(one, many), batch, index| Ok((one.decode(batch, index)?, many.decode(batch, index)?)),
        );
        // Values need not be `Clone`, so fresh ones are read from a vector.
        let source = self.copy("source")?;
        let rows =
            source.iter().enumerate().map(|(index, value)| Ok((value?, source.range(..index)?)));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        same(&VecOptions::new().copy_with(&self.file, "nested", record, &rows)?.to_vec()?, &rows)
    }

    fn incomplete(&self) -> Result<()> {
        let shorten = |file: &Group, path: &str| -> Result<bool> {
            let dataset = file.dataset(path)?;
            let mut shape = dataset.shape();
            let Some(fewer) = shape[0].checked_sub(1) else { return Ok(false) };
            shape[0] = fewer;
            Ok(dataset.resize(shape).map(|()| true)?)
        };
        for (path, _) in self.datasets("incomplete") {
            self.copy("incomplete")?;
            ensure!(
                !shorten(&self.file, &path)? || self.open("incomplete").is_err(),
                Codec,
                "a short {path} was accepted"
            );
            self.file.unlink(&path)?;
            ensure!(self.open("incomplete").is_err(), Codec, "a missing {path} was accepted");
        }
        Ok(())
    }

    fn untrusted(&self) -> Result<()> {
        for (path, _) in self.datasets("untrusted") {
            for wrong in [0, -1, i64::MAX] {
                self.copy("untrusted")?;
                // libhdf5 clips the number to the column's type, and refuses it for text.
                let dataset: Dataset = self.file.dataset(&path)?;
                if dataset.write_raw(&vec![wrong; dataset.size()]).is_ok() {
                    // Any values or any error will do.
                    let _ = self.open("untrusted").and_then(|vector| vector.to_vec());
                }
            }
        }
        Ok(())
    }
}
